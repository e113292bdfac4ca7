/* Which NVRTC is taken for a GPU, and what is said when the GPU, the driver or NVRTC does not suit. */
#include "support.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Links to fake_nvrtc.c from `folder`, below a new folder that `variable` names. That name is awkward on purpose. */
static void install_nvrtc(const char *variable, const char *folder) {
  char path[PATH_MAX];
  const int root = snprintf(path, sizeof path, "%s/a[1] {b,c}", use_empty_cache());
  setenv(variable, path, 1);
  snprintf(path + root, sizeof path - (size_t)root, "/%s/libnvrtc.so.12", folder);
  for (char *slash = strchr(path + root, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    CHECK_EQ(mkdir(path, S_IRWXU), 0);
    *slash = '/';
  }
  CHECK_EQ(symlink(path_of_fake("libfake_nvrtc.so"), path), 0);
}

static void use_gpu(const char *architecture) {
  setenv("FAKE_GPU_ARCHITECTURE", architecture, 1);
  use_fake_driver();
}

static void check_refusal(const char *cause) {
  cx_error err;
  CHECK(!cx_scheduler_open("cuda", &err));
  CHECK_STATUS(err.code, CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, cause);
}

static void check_found(const char *variable, const char *folder) {
  use_gpu("71");
  check_refusal("no NVRTC (libnvrtc.so) for compute capability 7.1 was found; NVRTC 1");
  install_nvrtc(variable, folder);
  CHECK_RUN(test_open("cuda"), device_emit(1));
}

TEST_WITH(nvrtc_that_cannot_target_the_gpu_is_passed_over, OWN_PROCESS) { check_found("CUDA_HOME", "lib64"); }
TEST_WITH(nvrtc_is_found_where_conda_puts_it, OWN_PROCESS) { check_found("CONDA_PREFIX", "lib"); }

TEST_WITH(nvrtc_is_found_in_a_virtual_environment, OWN_PROCESS) {
  check_found("VIRTUAL_ENV", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib");
}

TEST_WITH(nvrtc_is_found_among_the_users_own_packages, OWN_PROCESS) {
  check_found("HOME", ".local/lib/python3.9/site-packages/nvidia/cu13/lib");
}

TEST_WITH(nvrtc_that_is_too_old_is_named, OWN_PROCESS) {
  use_gpu("71");
  install_nvrtc("CUDA_HOME", "lib");
  setenv("FAKE_NVRTC_IS_OLD", "1", 1);
  check_refusal("NVRTC 12.2 is older than 12.4");
}

TEST_WITH(gpu_that_is_newer_than_every_nvrtc_is_told_so, OWN_PROCESS) {
  use_gpu("990");
  check_refusal("is too old for this GPU");
}

TEST_WITH(gpu_older_than_volta_is_refused, OWN_PROCESS) {
  use_gpu("61");
  check_refusal("compute capability 6.1, and 7.0 (Volta) or later is needed");
}

TEST_WITH(driver_that_is_too_old_is_named, OWN_PROCESS) {
  setenv("FAKE_CUDA_VERSION", "11080", 1);
  use_fake_driver();
  check_refusal("driver is too old: it is for CUDA 11.8");
}
