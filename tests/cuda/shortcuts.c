/* Where launches leave something out: conditional nodes, a gathering, or a load of what was just stored. */
#include "support.h"

/* ---- Brief loops ---- */

CX_FOR_KERNEL(count_up, (i), ((int64_t *, x)), { ++x[i]; })

TEST_WITH(only_a_brief_loop_is_unrolled_whole, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=graph");
  int64_t *x = new_arrays(s, 1 << 24).x;
  CHECK_CONTAINS(explanation(s, cx_repeat_n(128, CX_FOR(count_up, cx_range1(1000), .x = x))), "unrolled whole");
  CHECK_CONTAINS(explanation(s, cx_repeat_n(129, CX_FOR(count_up, cx_range1(1000), .x = x))), "conditional nodes");
  CHECK_CONTAINS(explanation(s, cx_repeat_n(128, CX_FOR(count_up, cx_range1(1 << 24), .x = x))), "conditional nodes");
}

static int64_t first_of(cx_scheduler *s, const int64_t *x) {
  int64_t first = -1;
  CHECK_RUN(s, cx_copy(&first, x, sizeof first));
  return first;
}

TEST_ON(straight_graph_stops_after_one_round_if_asked_beforehand, ON_CUDA_GRAPH) {
  const arrays a = new_arrays(s, 1000);
  cx_sender *step = CX_FOR(count_up, cx_range1(a.n), .x = a.x);
  cx_sender *loops = cx_pipe(cx_repeat_n(7, cx_ref(step)), cx_ref(step), cx_repeat_n(30, step));
  CHECK_CONTAINS(explanation(s, cx_ref(loops)), "unrolled whole");
  CHECK_RUN(s, CX_FILL(a.x, a.n, (int64_t)0));
  cx_stop_source *stop = cx_stop_source_create();
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, cx_stoppable(stop, loops)), NULL, &err);
  CHECK(op);
  static const int64_t totals[] = {38, 76, 77, 78};
  for (size_t k = 0; k < COUNT_OF(totals); ++k) {
    if (k == 2) cx_request_stop(stop);
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_STATUS(cx_wait(op, &err), k < 2 ? CX_OK : CX_STOPPED, &err);
    CHECK_EQ(first_of(s, a.x), totals[k]);
  }
  cx_op_destroy(op);
  cx_stop_source_destroy(stop);
}

/* ---- A run-once kernel whose reduction has moved to the round before ---- */

CX_FOR_KERNEL(ramp, (i), ((uint32_t *, u)), { u[i] = (uint32_t)i * 2654435761U >> 3; })
CX_REDUCE_KERNEL(weigh, (i), ((const uint32_t *, u)), (uint32_t, sum, CX_SUM), { sum += u[i] * (uint32_t)(2 * i + 1); })
CX_FOR_KERNEL(stir, (i), ((uint32_t *, u), (const uint32_t *, by)), { u[i] = 3 * u[i] + *by; })
CX_THEN_KERNEL(note, ((const uint32_t *, sum), (const uint32_t *, other), (uint32_t *, clock)),
               { *clock = 5 * *clock + *sum + *other; })

typedef enum tie { NO_TIE, ONCE_READS_THE_RANGE, RANGE_READS_THE_CLOCK } tie;

static uint32_t run_rotated(cx_scheduler *s, int64_t walls, tie t) {
  enum { INNER = 5000 };
  const int64_t count = INNER + 2 + walls;
  uint32_t *u = cx_alloc(s, count * sizeof *u), *clock = u + INNER, *fixed = clock + 1, *wall = fixed + 1, sum = 0;
  CHECK(u);
  cx_sender *round =
      cx_pipe(CX_FOR(stir, cx_range1(walls), .u = wall, .by = t == RANGE_READS_THE_CLOCK ? clock : fixed),
              CX_REDUCE(weigh, cx_range1(INNER), .u = u),
              CX_THEN(note, .sum = CX_IN(0, uint32_t), .clock = clock,
                      .other = t == ONCE_READS_THE_RANGE ? wall + walls / 2 - !walls : fixed),
              CX_FOR(stir, cx_range1(INNER), .u = u, .by = clock));
  CHECK_RUN(s, cx_pipe(CX_FOR(ramp, cx_range1(count), .u = u), cx_repeat_n(9, round),
                       CX_REDUCE(weigh, cx_range1(count), .u = u), CX_INTO(&sum)));
  cx_free(u);
  return sum;
}

TEST_ON(run_once_kernel_waits_for_the_range_that_it_is_tied_to, ON_CUDA_GRAPH) {
  static const int64_t walls[] = {0, 100, 3000001};
  cx_scheduler *cpu = test_open("threads,fuse=off");
  for (size_t k = 0; k < COUNT_OF(walls); ++k)
    for (tie t = NO_TIE; t <= RANGE_READS_THE_CLOCK; ++t)
      CHECK_EQ(run_rotated(s, walls[k], t), run_rotated(cpu, walls[k], t));
}

/* ---- Fused kernels with a number of one name ---- */

CX_FOR_KERNEL(mark_rows, (y, x), ((int, nx), (uint32_t *, v)), { v[y * nx + x] += (uint32_t)(y + 7 * x); })
CX_FOR_KERNEL(move_rows, (y, x), ((int, nx), (int, pitch), (const uint32_t *, v), (uint32_t *, w)),
              { w[y * nx + x] = v[y * pitch + x]; })

static uint32_t run_rows(cx_scheduler *s, int nx) {
  enum { ROWS = 40, PITCH = 50, COUNT = 4 * ROWS * PITCH };
  uint32_t *v = cx_alloc(s, COUNT * sizeof *v), sum = 0;
  CHECK(v);
  const cx_range all = cx_range2(ROWS, PITCH);
  CHECK_RUN(s, cx_pipe(CX_FOR(ramp, cx_range1(COUNT), .u = v), CX_FOR(mark_rows, all, .nx = PITCH, .v = v),
                       CX_FOR(move_rows, all, .nx = nx, .pitch = PITCH, .v = v, .w = v + ROWS * PITCH),
                       CX_REDUCE(weigh, cx_range1(COUNT), .u = v), CX_INTO(&sum)));
  cx_free(v);
  return sum;
}

TEST_ON(fused_kernels_share_a_number_only_while_it_is_equal, ON_CUDA_GRAPH) {
  cx_scheduler *cpu = test_open("threads,fuse=off");
  for (int nx = 50; nx <= 52; nx += 2) CHECK_EQ(run_rows(s, nx), run_rows(cpu, nx));
}
