/* Opening, refusing and sharing devices. */
#include "watch.h"

#include <stdlib.h>

enum { N = 100, GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069, NVIDIA_VENDOR_ID = 0x10de };

static void check_lacks(cl_device_info query, cl_ulong answer, const char *what) {
  pretend(query, answer);
  cx_error err = {0};
  CHECK(!cx_scheduler_open("opencl,device=0", &err));
  CHECK_STATUS(err.code, CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, "opencl: device 0 (");
  CHECK_CONTAINS(err.message, what);
  static char listing[1 << 14];
  FILE *out = fmemopen(listing, sizeof listing, "w");
  opencl_describe(out);
  fclose(out);
  CHECK_CONTAINS(listing, err.message);
}

TEST_WITH(device_says_what_it_lacks, WATCHED) {
  check_lacks(CL_DEVICE_SVM_CAPABILITIES, 0, "lacks shared virtual memory");
  cl_uint vendor = 0;
  real.GetDeviceInfo(opencl_device_at(0)->id, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
  if (vendor != NVIDIA_VENDOR_ID) check_lacks(GENERIC_ADDRESS_SPACE_SUPPORT, CL_FALSE, "lacks generic pointers");
  check_lacks(CL_DEVICE_DOUBLE_FP_CONFIG, 0, "lacks doubles");
  check_lacks(CL_DEVICE_EXTENSIONS, 0, "lacks atomics of 64 bits");
  check_lacks(CL_DEVICE_ADDRESS_BITS, 32, "addresses of 64 bits");
  check_lacks(CL_DEVICE_MAX_WORK_GROUP_SIZE, 128, "work-groups of 256");
}

TEST_WITH(device_that_is_not_there_is_unavailable, NEEDS_OPENCL) {
  cx_error err = {0};
  CHECK(!cx_scheduler_open("opencl,device=999", &err));
  CHECK_STATUS(err.code, CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, "there is no device 999");
}

TEST_WITH(null_spec_never_means_opencl, NEEDS_OPENCL) {
  cx_scheduler *s = cx_scheduler_open(NULL, NULL);
  CHECK(strcmp(cx_scheduler_name(s), "threads") == 0 || strcmp(cx_scheduler_name(s), "cuda") == 0);
  cx_scheduler_close(s);
}

static void check_copies_between(cx_scheduler *a, cx_scheduler *b) {
  int64_t *here = device_array(a, N), *there = device_array(b, N), *pinned = pinned_array(a, N);
  CHECK_RUN(a, cx_pipe(fill(here, N, 3), cx_copy(there, here, N * sizeof *here), fill(pinned, N, 5)));
  CHECK_SENDS(b, sum_of(there, N), 3 * N);
  CHECK_RUN(b, cx_pipe(fill(there, N, 4), cx_copy2d(here, 16, there, 24, 8, 10)));
  CHECK_SENDS(a, sum_of(here, N), 3 * N + 10);
  CHECK_SENDS(b, cx_pipe(cx_copy(there, pinned, N * sizeof *there), sum_of(there, N)), 5 * N);
  CHECK_REFUSED(b, fill(here, N, 1), CX_ERR_MEMORY_SPACE, "another device's");
}

TEST_WITH(two_devices_exchange_copies_but_share_no_memory, WATCHED) {
  setenv("POCL_DEVICES", "cpu cpu", 1);
  cx_scheduler *second = cx_scheduler_open("opencl,device=1", NULL);
  cx_scheduler_close(second);
  if (!second) test_skip("there is only one OpenCL device");
  check_copies_between(test_open("opencl,device=0"), test_open("opencl,device=1"));
}

TEST_WITH(opencl_and_shuffle_exchange_copies, NEEDS_OPENCL) {
  check_copies_between(test_open("opencl"), test_open("shuffle"));
}

TEST_WITH(opencl_and_cuda_exchange_copies, NEEDS_OPENCL) {
  cx_scheduler *cuda = cx_scheduler_open("cuda", NULL);
  cx_scheduler_close(cuda);
  if (!cuda) test_skip("there is no CUDA device");
  check_copies_between(test_open("opencl"), test_open("cuda"));
}
