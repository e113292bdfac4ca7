/* The opencl back end of a build without OpenCL's headers: it only explains itself. */
#include "backend/backend.h"
#include "base/error.h"

static cx_status open_absent(cx_scheduler *s, cx_error *err) {
  (void)s;
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "opencl: this cexec was built without OpenCL; install its headers and build it again");
}

static void describe_absent(FILE *out) { (void)fputs("OpenCL        not built in\n", out); }

const backend opencl_backend = {
    .name = "opencl",
    .options = OPTION_DEVICE | OPTION_FUSE | OPTION_TILE | OPTION_FMA,
    .open = open_absent,
    .is_gpu = true,
    .describe = describe_absent,
};
