/* While an endless loop runs on the GPU, the rest of the program must be able to go on, and to stop it. */
#include "support.h"

#include "backend/cuda/gpu.h"

#include <sys/wait.h>
#include <unistd.h>

CX_THEN_KERNEL(signal_host, ((int *, flag)), { *(volatile int *)flag = 1; })

/* Starts an endless loop over `n` elements, and returns when it runs. */
static cx_op *start_endless(cx_scheduler *s, int64_t n, cx_stop_source *stop) {
  atomic_int *flag = pinned_bytes(s, sizeof *flag);
  *flag = 0;
  cx_sender *loop = cx_pipe(CX_THEN(signal_host, .flag = (int *)flag), relaxation(new_arrays(s, n), -1));
  cx_op *op = start_on(s, cx_stoppable(stop, loop));
  await_count(flag, 1);
  return op;
}

static void check_beside_endless_loop(cx_scheduler *s, void (*task)(cx_scheduler *other)) {
  static const int64_t sizes[] = {100, 10000, 100000, 1000000};
  cx_scheduler *other = test_open("cuda");
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    cx_stop_source *stop = new_stop_source();
    cx_op *op = start_endless(s, sizes[k], stop);
    task(other);
    CHECK(!cx_is_done(op));
    cx_request_stop(stop);
    CHECK_ENDS(op, CX_STOPPED);
  }
}

static void allocate_and_free(cx_scheduler *other) {
  enum { TOO_LARGE_TO_KEEP = 80 << 20 };
  void *device = cx_alloc(other, TOO_LARGE_TO_KEEP), *pinned = cx_alloc_host(other, TOO_LARGE_TO_KEEP);
  CHECK(device && pinned);
  cx_free(device);
  cx_free(pinned);
}

static void run_a_graph(cx_scheduler *other) {
  cx_op *op = connect_on(other, shapes[0].make(new_arrays(other, 5000)));
  start_and_wait(op);
  cx_op_destroy(op);
}

CX_REDUCE_KERNEL(never_seen_before, (i), (), (int64_t, sum, CX_SUM), { sum += i; })

static void load_a_kernel(cx_scheduler *other) { CHECK_SENDS(other, CX_REDUCE(never_seen_before, cx_range1(5)), 10); }

#define ON_DEVICE_LOOPS (ON_CUDA_GRAPH | ON_CUDA_PERSISTENT | OWN_PROCESS)

TEST_ON(memory_comes_and_goes_beside_an_endless_loop, ON_DEVICE_LOOPS) {
  check_beside_endless_loop(s, allocate_and_free);
}

TEST_ON(graph_is_built_run_and_destroyed_beside_an_endless_loop, ON_DEVICE_LOOPS) {
  run_a_graph(s);
  check_beside_endless_loop(s, run_a_graph);
}

TEST_ON(new_kernel_is_loaded_beside_an_endless_loop, ON_DEVICE_LOOPS) { check_beside_endless_loop(s, load_a_kernel); }

TEST_ON(pauses_change_no_result, ON_DEVICE_LOOPS) {
  static atomic_bool done;
  check_shapes(s);
  const pthread_t pauser = start_thread(pause_again_and_again, &done);
  check_shapes(s);
  atomic_store(&done, true);
  join_thread(pauser);
}

TEST_ON(paused_loop_can_be_stopped, ON_DEVICE_LOOPS) {
  cx_stop_source *stop = new_stop_source();
  cx_op *op = start_endless(s, 100, stop);
  atomic_store(gpu_find(0)->device.pause, 1);
  sleep_microseconds(50000);
  cx_request_stop(stop);
  CHECK_ENDS(op, CX_STOPPED);
  atomic_store(gpu_find(0)->device.pause, 0);
}

TEST_WITH(child_of_a_fork_is_told_that_the_gpu_is_unavailable, OWN_PROCESS) {
  use_fake_driver();
  test_open("cuda");
  const pid_t child = fork();
  if (child == 0) {
    cx_error err;
    _exit(!cx_scheduler_open("cuda", &err) && err.code == CX_ERR_UNAVAILABLE ? 0 : 1);
  }
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK_EQ(status, 0);
}
