/* The cuda back end of a build without the toolkit's headers: it only explains itself. */
#include "backend/backend.h"
#include "base/error.h"

static cx_status explain_absence(cx_error *err) {
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "cuda: this cexec was built without CUDA; install the CUDA toolkit and build it again");
}

static cx_status open_absent(cx_scheduler *s, cx_error *err) {
  (void)s;
  return explain_absence(err);
}

static cx_status check_absent(const kernel_info *kernel, cx_error *err) {
  (void)kernel;
  return explain_absence(err);
}

static void describe_absent(FILE *out) { (void)fputs("CUDA          not built in\n", out); }

const backend cuda_backend = {
    .name = "cuda",
    .options = OPTION_DEVICE | OPTION_GPU_MODE | OPTION_FUSE | OPTION_FMA | OPTION_CALLERS_STREAM,
    .open = open_absent,
    .is_gpu = true,
    .check_kernel = check_absent,
    .describe = describe_absent,
};
