#include "support.h"

#include "backend/cuda/gpu.h"
#include "backend/cuda/nvrtc_library.h"
#include "backend/gpu/tuning.h"

#include <dlfcn.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

void need_compiler(void) {
  static cx_error err;
  if (nvrtc_find(DEFAULT_ARCHITECTURE, &(nvrtc_library){0}, &err) != CX_OK) test_skip(err.message);
}

const char *path_of_fake(const char *name) {
  static char path[PATH_MAX];
  char program[PATH_MAX / 2] = "";
  CHECK_LT(0, readlink("/proc/self/exe", program, sizeof program - 1));
  snprintf(path, sizeof path, "%s/fake-driver/%s", dirname(program), name);
  return path;
}

void use_fake_driver(void) {
  need_compiler();
  if (!dlopen(path_of_fake("libcuda.so.1"), RTLD_NOW)) FAIL("%s", dlerror());
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *where) {
  (void)facts, (void)kind, (void)where;
  return remove(path);
}

static void remove_tree(void *path) { CHECK_EQ(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0); }

const char *use_empty_cache(void) {
  static char path[] = "/tmp/cexec-cache-XXXXXX";
  CHECK(mkdtemp(path));
  test_defer(remove_tree, path);
  setenv("CEXEC_CACHE_DIR", path, 1);
  return path;
}

const char *explanation(cx_scheduler *s, cx_sender *work) {
  static char text[1 << 14];
  cx_op *op = connect_on(s, work);
  FILE *out = fmemopen(text, sizeof text, "w");
  CHECK(out);
  CHECK_EQ(cx_op_explain(op, "text", out), CX_OK);
  fclose(out);
  cx_op_destroy(op);
  return text;
}

static int64_t *new_integers(cx_scheduler *s, int64_t n) {
  int64_t *p = cx_alloc(s, (size_t)(n + 1) * sizeof *p);
  CHECK(p);
  test_defer(cx_free, p);
  return p;
}

arrays new_arrays(cx_scheduler *s, int64_t n) {
  return (arrays){n, new_integers(s, n), new_integers(s, n), new_integers(s, 1)};
}

void *pause_again_and_again(void *done) {
  atomic_uint *pause = gpu_find(0)->device.pause;
  for (long k = 0; !atomic_load((atomic_bool *)done); ++k) {
    atomic_store(pause, 1);
    sleep_microseconds(k % 7 * 50);
    atomic_store(pause, 0);
    sleep_microseconds(k % 3 * 10);
  }
  return NULL;
}

static CUresult answer_many_local_bytes(int *bytes, CUfunction_attribute attribute, CUfunction function) {
  (void)attribute, (void)function;
  *bytes = 2 * MAX_SPILLED_BYTES;
  return CUDA_SUCCESS;
}

void make_kernels_spill(void) { cu.FuncGetAttribute = answer_many_local_bytes; }
