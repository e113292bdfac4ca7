/* A device whose pinned memory is coarse-grained. A CPU's runtime would forgive any mistake, so these tests look at the
 * calls themselves. */
#include "watch.h"

#include "backend/memory.h"

enum { N = 100 };

static struct {
  void *block;
  atomic_bool is_mapped;
  atomic_int loans, kernels_told;
} watched;

static opencl_driver counted;

static cl_int map(cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void *p, size_t bytes, cl_uint count,
                  const cl_event *after, cl_event *event) {
  if (p == watched.block) CHECK(!atomic_exchange(&watched.is_mapped, true));
  return counted.EnqueueSVMMap(queue, blocks, flags, p, bytes, count, after, event);
}

static cl_int unmap(cl_command_queue queue, void *p, cl_uint count, const cl_event *after, cl_event *event) {
  if (p == watched.block) CHECK(atomic_exchange(&watched.is_mapped, false) && (watched.loans++ == 0 || count == 1));
  return counted.EnqueueSVMUnmap(queue, p, count, after, event);
}

static cl_int tell_kernel(cl_kernel kernel, cl_kernel_exec_info what, size_t bytes, const void *value) {
  for (size_t k = 0; k < bytes / sizeof(void *); ++k) {
    if (((void *const *)value)[k] != watched.block) continue;
    CHECK(!watched.is_mapped);
    ++watched.kernels_told;
  }
  return counted.SetKernelExecInfo(kernel, what, bytes, value);
}

static cx_scheduler *open_coarse(void) {
  pretend_coarse_memory();
  counted = cl;
  cl.EnqueueSVMMap = map;
  cl.EnqueueSVMUnmap = unmap;
  cl.SetKernelExecInfo = tell_kernel;
  return test_open("opencl");
}

static int64_t *watch_block(void *block) {
  test_defer(cx_free, block);
  watched.is_mapped = true;
  return watched.block = memset(block, 0, N * sizeof(int64_t));
}

static void check_loans(int loans, int kernels_told) {
  CHECK(watched.is_mapped);
  CHECK_EQ(watched.loans, loans);
  CHECK_EQ(watched.kernels_told, kernels_told);
}

TEST_WITH(pinned_memory_is_lent_only_to_the_commands_that_are_given_it, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *x = device_array(s, N), *pinned = watch_block(cx_alloc_host(s, N * sizeof *x)), last = 0;
  CHECK_RUN(s, fill(x, N, 3));
  check_loans(0, 0);
  CHECK_RUN(s, add_to(pinned + 1, N - 1, 2));
  check_loans(1, 1);
  CHECK_EQ(pinned[N - 1], 2);
  CHECK_RUN(s, cx_copy(pinned, x, N * sizeof *x));
  check_loans(2, 2);
  CHECK_RUN(test_open("serial"), cx_copy(&last, pinned + N - 1, sizeof last));
  check_loans(2, 2);
  CHECK_EQ(last, 3);
  CHECK_RUN(test_open("serial"), cx_copy(pinned, x, N * sizeof *x));
  check_loans(3, 2);
}

CX_FOR_KERNEL(store_through, (i), ((int64_t **, targets)), { targets[0][i] = 7; })

static cx_sender *store_through_memory(cx_scheduler *s, int64_t *target) {
  int64_t **targets = device_bytes(s, sizeof target);
  CHECK_RUN(s, cx_copy((void *)targets, (const void *)&target, sizeof target));
  return CX_FOR(store_through, cx_range1(N), .targets = targets);
}

TEST_WITH(kernel_that_reads_a_pointer_from_memory_is_lent_all_of_the_users, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *pinned = watch_block(cx_alloc_host(s, N * sizeof *pinned));
  CHECK_RUN(s, store_through_memory(s, pinned));
  check_loans(1, 1);
  CHECK_EQ(pinned[N - 1], 7);
}

TEST_WITH(no_kernel_is_lent_the_staging_of_a_message, WATCHED) {
  cx_scheduler *s = open_coarse();
  watch_block(memory_alloc_staging(s, N * sizeof(int64_t)));
  CHECK_RUN(s, store_through_memory(s, device_array(s, N)));
  check_loans(0, 0);
}
