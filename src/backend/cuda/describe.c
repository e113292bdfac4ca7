/* What cexec-info says about CUDA. */
#include "backend/cuda/gpu.h"
#include "backend/cuda/nvrtc_library.h"
#include "base/error.h"
#include "jit/disk_cache.h"

#include <inttypes.h>

enum { MEBIBYTE = 1 << 20 };

static void print_version(FILE *out, const char *what, int version) {
  if (version > 0) fprintf(out, "%-13s %d.%d\n", what, version / 1000, version % 1000 / 10);
  else fprintf(out, "%-13s not found\n", what);
}

static void describe_gpus(FILE *out) {
  int count = 0;
  if (gpu_count(&count, NULL) != CX_OK) return;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    gpu *g = NULL;
    cx_error err;
    fprintf(out, "device %-6d ", ordinal);
    if (gpu_open(ordinal, &g, &err) != CX_OK) {
      fprintf(out, "%s\n", err.message);
      continue;
    }
    fprintf(out, "sm_%d, %d multiprocessors\n", g->traits.architecture, g->traits.multiprocessors);
    gpu_close(g);
  }
}

static void describe_cache(FILE *out) {
  char path[PATH_MAX];
  cache_size size;
  fputs("kernel cache  ", out);
  if (!disk_cache_folder(path)) fputs("none; set CEXEC_CACHE_DIR or HOME\n", out);
  else if (!disk_cache_trim(UINT64_MAX, &size))
    fprintf(out, "%s: not used, since it is not a folder that only you can write\n", path);
  else
    fprintf(out, "%s: %" PRIu64 " entr%s, %.1f of at most %d MiB\n", path, size.entries,
            size.entries == 1 ? "y" : "ies", (double)size.bytes / MEBIBYTE, MOST_CACHE_BYTES / MEBIBYTE);
}

void cuda_describe(FILE *out) {
  driver_load(NULL);
  print_version(out, "CUDA headers", CUDA_VERSION);
  print_version(out, "CUDA driver", cu.version);
  const gpu *g = gpu_find(0);
  nvrtc_library nvrtc;
  const bool found = nvrtc_find(g ? g->traits.architecture : DEFAULT_ARCHITECTURE, &nvrtc, NULL) == CX_OK;
  print_version(out, "NVRTC", found ? 1000 * nvrtc.major + 10 * nvrtc.minor : 0);
  describe_gpus(out);
  describe_cache(out);
}

cx_status cuda_clear_cache(cx_error *err) {
  char path[PATH_MAX];
  cache_size left;
  if (!disk_cache_folder(path) || (disk_cache_trim(0, &left) && left.entries == 0)) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "%s cannot be cleared; it must be a folder that you, and only you, can write", path);
}
