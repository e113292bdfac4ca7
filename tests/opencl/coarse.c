/* A device whose pinned memory is coarse-grained. A CPU's runtime would forgive any mistake, so these tests look at the
 * calls themselves. */
#include "watch.h"

#include "backend/memory.h"
#include "backend/opencl/commands.h"
#include "backend/opencl/reach.h"

enum { N = 100, MAX_KERNELS = 16, TOO_LARGE_TO_KEEP = 2 << 20 };

static struct {
  void *block;
  atomic_bool is_mapped;
  atomic_int loans, kernels_told, lists, longest_list, arguments;
  cl_kernel told[MAX_KERNELS];     /* those whose list has it */
  _Atomic cl_command_queue in_use; /* by such a kernel, until the queue is finished */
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

static cl_kernel *place_of(cl_kernel kernel) {
  cl_kernel *at = watched.told;
  while (at < watched.told + MAX_KERNELS - 1 && *at != kernel) ++at;
  return at;
}

static cl_int tell_kernel(cl_kernel kernel, cl_kernel_exec_info what, size_t bytes, const void *value) {
  CHECK_LT(0, bytes);
  ++watched.lists;
  if (bytes / sizeof(void *) > (size_t)watched.longest_list) watched.longest_list = (int)(bytes / sizeof(void *));
  *place_of(kernel) = NULL;
  for (size_t k = 0; k < bytes / sizeof(void *); ++k)
    if (((void *const *)value)[k] == watched.block) *place_of(NULL) = kernel;
  return counted.SetKernelExecInfo(kernel, what, bytes, value);
}

static cl_int launch_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                            const size_t *in_all, const size_t *in_group, cl_uint count, const cl_event *after,
                            cl_event *event) {
  if (*place_of(kernel) == kernel) {
    CHECK(!watched.is_mapped);
    ++watched.kernels_told;
    watched.in_use = queue;
  }
  return counted.EnqueueNDRangeKernel(queue, kernel, rank, offset, in_all, in_group, count, after, event);
}

static cx_scheduler *open_coarse(void) {
  pretend_coarse_memory();
  counted = cl;
  cl.EnqueueSVMMap = map;
  cl.EnqueueSVMUnmap = unmap;
  cl.SetKernelExecInfo = tell_kernel;
  cl.EnqueueNDRangeKernel = launch_kernel;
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

TEST_WITH(kernels_of_one_segment_share_a_loan, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *x = device_array(s, N), *pinned = watch_block(cx_alloc_host(s, N * sizeof *x));
  pinned[0] = 5;
  CHECK_RUN(s, cx_pipe(mirror(x, pinned, N), mirror(pinned + 1, x + 1, N - 1)));
  check_loans(1, 2);
  CHECK_EQ(pinned[1], 5);
}

static cl_command_queue queue_copy_into(cx_scheduler *s, int64_t *to, const int64_t *from) {
  const opencl_state *state = s->state;
  CHECK_EQ(command_copy(state->device, state->queue, &(copy_node){.dst = to, .src = from, .bytes = sizeof *to}),
           CL_SUCCESS);
  CHECK(!watched.is_mapped);
  return state->queue;
}

TEST_WITH(second_queue_takes_over_a_loan, WATCHED) {
  cx_scheduler *s = open_coarse(), *other = test_open("opencl");
  int64_t *x = device_array(s, N), *pinned = watch_block(cx_alloc_host(s, N * sizeof *x));
  CHECK_RUN(s, fill(x, N, 3));
  cl_command_queue first = queue_copy_into(s, pinned, x), second = queue_copy_into(other, pinned + 1, pinned);
  drain_commands(opencl_device_of(s), first);
  CHECK(!watched.is_mapped);
  drain_commands(opencl_device_of(s), second);
  check_loans(2, 0);
  CHECK_EQ(pinned[1], 3);
}

/* As when it is lent to another operation's kernel that follows pointers. */
TEST_WITH(block_that_is_freed_while_it_is_lent_is_mapped_for_its_next_owner, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *x = device_array(s, N), *pinned = watched.block = cx_alloc_host(s, N * sizeof *x);
  watched.is_mapped = true;
  queue_copy_into(s, pinned, x);
  cx_free(pinned);
  check_loans(1, 0);
}

/* ---- Which device memory a kernel is told of ---- */

TEST_WITH(kernel_is_told_once_of_just_the_blocks_of_its_arguments, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *x = device_array(s, N), *y = watched.block = device_array(s, N);
  CHECK_RUN(s, add_to(x, N, 1));
  CHECK_EQ(watched.kernels_told, 0);
  const int lists = watched.lists;
  for (int k = 0; k < 3; ++k) CHECK_RUN(s, add_to(y + k, N - k, 1));
  CHECK_EQ(watched.kernels_told, 3);
  CHECK_EQ(watched.lists - lists, 1);
  CHECK_RUN(s, add_to(x, N, 1));
  CHECK_EQ(watched.kernels_told, 3);
}

static cl_kernel listed[2 * MAX_KERNEL_INSTANCES]; /* those that have a list and have not been released */

static cl_kernel *find_listed(cl_kernel kernel) {
  for (cl_kernel *at = listed; at < listed + COUNT_OF(listed); ++at)
    if (*at == kernel) return at;
  return NULL;
}

static cl_int tell_only_once(cl_kernel kernel, cl_kernel_exec_info what, size_t bytes, const void *value) {
  CHECK(!find_listed(kernel) && find_listed(NULL));
  *find_listed(NULL) = kernel;
  return counted.SetKernelExecInfo(kernel, what, bytes, value);
}

static cl_int release_listed(cl_kernel kernel) {
  cl_kernel *at = find_listed(kernel);
  if (at) *at = NULL;
  return counted.ReleaseKernel(kernel);
}

TEST_WITH(kernel_keeps_its_list_while_later_launches_reach_other_blocks, WATCHED) {
  enum { ARRAYS = 3 * MAX_KERNEL_INSTANCES };
  cx_scheduler *s = open_coarse();
  int64_t *arrays[ARRAYS];
  for (int k = 0; k < ARRAYS; ++k) arrays[k] = device_array(s, N + k);
  cl.SetKernelExecInfo = tell_only_once;
  cl.ReleaseKernel = release_listed;
  cx_sender *all = cx_pass();
  for (int k = 0; k < ARRAYS; ++k) all = cx_pipe(all, fill(arrays[k], N + k, k));
  CHECK_RUN(s, cx_repeat_n(2, all));
  for (int k = 0; k < ARRAYS; ++k) CHECK_EQ(fetch(s, arrays[k] + N + k - 1), k);
}

TEST_WITH(slots_and_scratch_memory_are_one_block, WATCHED) {
  enum { MANY = 5000 };
  cx_scheduler *s = open_coarse();
  int64_t *x = device_array(s, MANY);
  CHECK_RUN(s, cx_pipe(fill(x, MANY, 1), sum_of(x, MANY), add_incoming(x, MANY)));
  CHECK_EQ(watched.longest_list, 2);
  CHECK_EQ(fetch(s, x + MANY - 1), MANY + 1);
}

static cl_int set_argument(cl_kernel kernel, cl_uint place, size_t bytes, const void *value) {
  ++watched.arguments;
  return counted.SetKernelArg(kernel, place, bytes, value);
}

static int arguments_set_for(cx_scheduler *s, cx_sender *work) {
  watched.arguments = 0;
  CHECK_RUN(s, work);
  return watched.arguments;
}

TEST_WITH(kernel_is_set_up_again_only_if_its_launch_or_the_blocks_have_changed, WATCHED) {
  cx_scheduler *s = open_coarse();
  if (!opencl_device_of(s)->gpu.traits.most_plain_param_bytes) test_skip("this runtime is given none by value");
  cl.SetKernelArg = set_argument;
  int64_t *x = device_array(s, N);
  CHECK_RUN(s, fill(x, N, 0));
  CHECK_EQ(arguments_set_for(s, cx_repeat_n(50, add_to(x, N, 1))), 2);
  CHECK_EQ(arguments_set_for(s, add_to(x, N, 2)), 2);
  CHECK_EQ(arguments_set_for(s, add_to(x, N, 2)), 0);
  cx_free(cx_alloc(s, TOO_LARGE_TO_KEEP));
  const int lists = watched.lists;
  CHECK_EQ(arguments_set_for(s, add_to(x, N, 2)), 2);
  CHECK_EQ(watched.lists, lists + 1);
  CHECK_EQ(fetch(s, x), 56);
}

TEST_WITH(repeated_launch_borrows_its_pinned_memory_again, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *pinned = watch_block(cx_alloc_host(s, N * sizeof *pinned));
  for (int run = 0; run < 3; ++run) CHECK_RUN(s, add_to(pinned, N, 2));
  check_loans(3, 3);
  CHECK_EQ(pinned[0], 6);
}

CX_SHARED(typedef struct shifted { int64_t *origin; } shifted;)
CX_FOR_KERNEL(store_far, (i), ((shifted, view)), { view.origin[i] = 7; })

TEST_WITH(kernel_whose_pointer_lies_outside_its_array_is_told_of_all, WATCHED) {
  cx_scheduler *s = open_coarse();
  int64_t *other = device_array(s, N), *x = watched.block = device_array(s, N);
  const int64_t shifts[] = {1, INT64_C(1) << 48, ((intptr_t)x - (intptr_t)other) / (intptr_t)sizeof *x};
  for (size_t k = 0; k < COUNT_OF(shifts); ++k) {
    const shifted view = {(int64_t *)((uintptr_t)x - (uintptr_t)shifts[k] * sizeof *x)};
    CHECK_RUN(s, fill(x, N, 0));
    for (int run = 0; run < 3; ++run) { /* a later one may get a kept plan */
      watched.kernels_told = 0;
      CHECK_RUN(s, CX_FOR(store_far, cx_slice(shifts[k], shifts[k] + N), .view = view));
      CHECK_EQ(watched.kernels_told, 1);
    }
    CHECK_EQ(fetch(s, x + N - 1), 7);
  }
}

static cl_int finish(cl_command_queue queue) {
  if (watched.in_use == queue) watched.in_use = NULL;
  return counted.Finish(queue);
}

static void free_block(cl_context context, void *block) {
  if (block == watched.block) {
    CHECK(!watched.in_use);
    watched.block = NULL;
  }
  counted.SVMFree(context, block);
}

TEST_WITH(block_is_freed_only_after_the_kernels_that_were_told_of_all, WATCHED) {
  cx_scheduler *s = open_coarse();
  cl.Finish = finish;
  cl.SVMFree = free_block;
  watched.block = cx_alloc(s, TOO_LARGE_TO_KEEP);
  CHECK_RUN(s, store_through_memory(s, device_array(s, N)));
  CHECK_EQ(watched.kernels_told, 1);
  cx_free(watched.block);
  CHECK(!watched.block);
}
