/* The times that a trace gives for GPU work. */
#include "support.h"

#include "backend/cuda/gpu.h"

#include <dlfcn.h>
#include <string.h>

enum { SLOW_ROUNDS = 1000000, STEPS = 4, KEEPS_CONTROL = ON_CUDA & ~ON_CUDA_STREAM };

CX_THEN_KERNEL(slow, ((int64_t *, cell), (int64_t, rounds)), {
  uint64_t x = (uint64_t)*cell;
  for (int64_t k = 0; k < rounds; ++k) x = (x ^ x >> 7) * 6364136223846793005U + 1;
  *cell = (int64_t)x;
})

/* Some milliseconds on one thread. */
static cx_sender *slowly(int64_t *cell) { return CX_THEN(slow, .cell = cell, .rounds = SLOW_ROUNDS); }

static cx_event regions[2];

static void keep_region(const cx_event *e, void *user) {
  (void)user;
  if (e->kind == CX_EVENT_REGION) regions[e->name[0] - 'a'] = *e;
}

static void stop_observing(void *unused) { cx_observe(NULL, unused); }

static cx_op *connect_observed(cx_scheduler *s, cx_sender *work) {
  memset(regions, 0, sizeof regions);
  cx_observe(keep_region, NULL);
  test_defer(stop_observing, NULL);
  cx_op *op = connect_on(s, work);
  start_and_wait(op);
  return op;
}

static double milliseconds_between(CUevent first, CUevent second) {
  CUresult (*elapsed_time)(float *, CUevent, CUevent) = NULL;
  void *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "cuEventElapsedTime");
  CHECK(address);
  memcpy((void *)&elapsed_time, (const void *)&address, sizeof address);
  float milliseconds = 0;
  CHECK_EQ(cu.EventSynchronize(second), CUDA_SUCCESS);
  CHECK_EQ(elapsed_time(&milliseconds, first, second), CUDA_SUCCESS);
  return milliseconds;
}

/* The events stand on the scheduler's own stream, around the submit. */
static void check_against_events(cx_scheduler *s, cx_sender *work) {
  const queue *q = s->state;
  cx_op *op = connect_observed(s, work);
  CUevent events[2];
  CHECK_EQ(gpu_enter(q->gpu), CUDA_SUCCESS);
  for (int k = 0; k < 2; ++k) CHECK_EQ(cu.EventCreate(&events[k], CU_EVENT_DEFAULT), CUDA_SUCCESS);
  CHECK_EQ(cu.EventRecord(events[0], q->stream), CUDA_SUCCESS);
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_EQ(cu.EventRecord(events[1], q->stream), CUDA_SUCCESS);
  CHECK_ENDS(op, CX_OK);
  const double by_events = milliseconds_between(events[0], events[1]);
  const double by_region = 1e-6 * (double)(regions[0].end_ns - regions[0].begin_ns);
  printf("%s: the region took %.3f ms, and %.3f ms by CUDA events\n", test_spec(), by_region, by_events);
  for (int k = 0; k < 2; ++k) cu.EventDestroy(events[k]);
  gpu_leave();
  CHECK_NEAR(by_region / by_events, 1, 0.05);
}

TEST_ON(region_agrees_with_cuda_events, ON_CUDA) {
  int64_t *cell = new_arrays(s, 1).x;
  cx_sender *steps[STEPS];
  for (int k = 0; k < STEPS; ++k) steps[k] = slowly(cell);
  check_against_events(s, cx_scoped_region("a", cx_pipe_n(steps, STEPS)));
  check_against_events(s, cx_scoped_region("a", cx_unstoppable(cx_pipe(slowly(cell), slowly(cell), slowly(cell)))));
  if (test_is_on(KEEPS_CONTROL)) check_against_events(s, cx_scoped_region("a", cx_repeat_n(STEPS, slowly(cell))));
}

static void check_overlap(cx_scheduler *s, cx_scheduler *second, int64_t *cells) {
  cx_op_destroy(connect_observed(s, cx_when_all(cx_scoped_region("a", slowly(cells)),
                                                cx_starts_on(second, cx_scoped_region("b", slowly(cells + 1))))));
  printf("b ran from %.3f to %.3f ms, and a from 0 to %.3f\n",
         1e-6 * (double)(regions[1].begin_ns - regions[0].begin_ns),
         1e-6 * (double)(regions[1].end_ns - regions[0].begin_ns),
         1e-6 * (double)(regions[0].end_ns - regions[0].begin_ns));
  CHECK_LT(regions[0].begin_ns, regions[1].end_ns);
  CHECK_LT(regions[1].begin_ns, regions[0].end_ns);
}

TEST_ON(branches_that_overlap_on_the_gpu_overlap_in_the_trace, ON_CUDA_GRAPH) {
  int64_t *cells = new_arrays(s, 2).x;
  check_overlap(s, s, cells);
  check_overlap(s, test_open(test_spec()), cells);
}

TEST_WITH(traced_kernels_compile_for_every_way_of_launching, OWN_PROCESS) {
  use_fake_driver();
  cx_observe(keep_region, NULL);
  test_defer(stop_observing, NULL);
  cx_scheduler *s = test_open("cuda");
  int64_t *cell = new_arrays(s, 1).x;
  const char *awkward = "a\"*/\n\\";
  cx_op_destroy(connect_on(s, cx_repeat_n(3, cx_scoped_region(awkward, cx_label(awkward, slowly(cell))))));
}
