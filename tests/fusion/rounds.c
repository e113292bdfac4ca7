/* Kernels that move up, within a round and into the round before. Each pipeline must do what it does with fuse=off. */
#include "harness/kernels.h"

#include <fenv.h>
#include <stdio.h>
#include <string.h>

enum { M = 20, CELLS = M * M * M, MODULUS = 1000003 };

#define GRID(name) (int64_t, name, [20][20][20])
_Static_assert(M == 20, "a GPU cannot see the enum");

CX_FOR_KERNEL(walls, (a, b), (GRID(u), (int64_t, depth)), {
  u[depth][a][b] = u[6][a][b] + 1;
  u[a][19 - depth][b] = 2;
  u[a][b][depth] = 3;
})
CX_REDUCE_KERNEL(measure, (z, y, x), (GRID(u), (const int64_t *, weight)), (int64_t, sum, CX_SUM),
                 { sum += u[z][y][x] * (x + (weight ? *weight : 0)); })
CX_REDUCE_KERNEL(measure_and_mark, (z, y, x), (GRID(u)), (int64_t, sum, CX_SUM), { sum += ++u[z][y][x]; })
CX_THEN_KERNEL(pick_step, ((const int64_t *, sum), (int64_t *, clock)), {
  clock[0] = *sum % 97;
  clock[1] += clock[0];
  ++clock[2];
})
CX_FOR_KERNEL(diffuse, (z, y, x), (GRID(v), GRID(u), (const int64_t *, step)), {
  v[z][y][x] = (u[z][y][x] + *step % 97 * (u[z - 1][y][x] + u[z][y + 1][x] + u[z][y][x - 1])) % 1000003;
})
CX_FOR_KERNEL(grow, (z, y, x), (GRID(u), (const int64_t *, step)), { u[z][y][x] = (3 * u[z][y][x] + *step) % 1000003; })
CX_THEN_KERNEL(look_at_flag, ((int64_t *, flag)), { (void)*(volatile int64_t *)flag; })

typedef struct state {
  int64_t u[CELLS], v[CELLS], clock[4];
} state;

typedef struct solver {
  int64_t *u, *v, *clock;
  int64_t rounds;
} solver;

typedef cx_sender *pipeline_fn(const solver *p);

typedef struct outcome {
  state memory;
  cx_status status;
  uint64_t launches;
  char plan[1 << 13];
} outcome;

static cx_sender *copy_state(const solver *p, state *host, bool to_host) {
  int64_t *const here[] = {host->u, host->v, host->clock}, *const there[] = {p->u, p->v, p->clock};
  cx_sender *copies[3];
  for (int k = 0; k < 3; ++k)
    copies[k] = cx_copy(to_host ? here[k] : there[k], to_host ? there[k] : here[k],
                        k < 2 ? sizeof host->u : sizeof host->clock);
  return cx_pipe_n(copies, 3);
}

static const outcome *run(cx_scheduler *s, pipeline_fn *pipeline, int64_t rounds) {
  const solver p = {device_array(s, CELLS + M * M), device_array(s, CELLS), device_array(s, 4), rounds};
  outcome *o = host_bytes(sizeof *o);
  for (int64_t k = 0; k < CELLS; ++k) o->memory.u[k] = k * k % MODULUS;
  CHECK_RUN(s, copy_state(&p, &o->memory, false));
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, pipeline(&p)), NULL, &err);
  if (!op) FAIL("%s", err.message);
  FILE *out = fmemopen(o->plan, sizeof o->plan - 1, "w");
  CHECK(out);
  cx_op_explain(op, "text", out);
  fclose(out);
  o->launches = cx_scheduler_count(s, CX_COUNT_LAUNCHES);
  cx_start(op);
  o->status = cx_wait(op, &err);
  o->launches = cx_scheduler_count(s, CX_COUNT_LAUNCHES) - o->launches;
  cx_op_destroy(op);
  CHECK_RUN(s, copy_state(&p, &o->memory, true));
  return o;
}

static bool is_rotated(const outcome *o) { return strstr(o->plan, "next round") != NULL; }
static bool has_moved(const outcome *o) { return is_rotated(o) || strstr(o->plan, "moved up"); }

static void check_equals_unfused(const outcome *o, pipeline_fn *pipeline, int64_t rounds) {
  const outcome *plain = run(test_open("threads,count=1,fuse=off"), pipeline, rounds);
  CHECK_EQ(plain->status, CX_OK);
  CHECK(!has_moved(plain));
  CHECK(memcmp(&o->memory, &plain->memory, sizeof o->memory) == 0);
}

static const outcome *run_and_compare(cx_scheduler *s, pipeline_fn *pipeline, int64_t rounds) {
  const outcome *o = run(s, pipeline, rounds);
  CHECK_EQ(o->status, CX_OK);
  check_equals_unfused(o, pipeline, rounds);
  return o;
}

static bool fuses(void) { return !strstr(test_spec(), "fuse=off"); }

/* With mode=stream, loops stay with the host. */
static bool rotates(void) { return fuses() && !test_is_on(ON_SHUFFLE_STREAM | ON_CUDA_STREAM); }

/* Only the CPU counts a launch each time that it runs. */
static void check_launches(const outcome *o, int64_t wanted) {
  if (test_is_on(ON_CPU) && fuses()) CHECK_EQ(o->launches, wanted);
}

/* ---- Parts of rounds ---- */

static cx_range inner(void) { return cx_slice3(1, M - 1, 1, M - 1, 1, M - 1); }
static cx_sender *set_walls(const solver *p, int64_t depth) {
  return CX_FOR(walls, cx_slice2(7, M - 2, 7, M - 2), .u = p->u, .depth = depth);
}
static cx_sender *measured(const solver *p) { return CX_REDUCE(measure, inner(), .u = p->u, .weight = p->clock + 3); }
static cx_sender *picked(const solver *p) { return CX_THEN(pick_step, .sum = CX_IN(0, int64_t), .clock = p->clock); }
static cx_sender *grown(const solver *p) { return CX_FOR(grow, inner(), .u = p->u, .step = p->clock); }

static cx_sender *diffused(const solver *p) {
  return cx_pipe(CX_FOR(diffuse, inner(), .v = p->v, .u = p->u, .step = p->clock),
                 cx_swap(p->u, p->v, CELLS * sizeof *p->u));
}

static cx_sender *heat_step(const solver *p) { return cx_pipe(set_walls(p, 0), measured(p), picked(p), diffused(p)); }

/* ---- Counted loops ---- */

static cx_sender *heat(const solver *p) { return cx_repeat_n(p->rounds, heat_step(p)); }

TEST_ON(a_time_step_from_a_reduction_costs_no_sweep_of_its_own, ON_ALL | ON_JIT) {
  for (int64_t rounds = 1; rounds <= 9; ++rounds) {
    const outcome *o = run_and_compare(s, heat, rounds);
    CHECK_EQ(is_rotated(o), rotates() && rounds >= 6);
    if (rounds >= 6) check_launches(o, 1 + 2 * rounds + rounds % 2);
  }
}

static cx_sender *frames(const solver *p) { return cx_repeat_n(4, heat(p)); }

TEST_ON(the_loop_round_a_rotated_loop_is_rotated_too, ON_ALL) {
  check_launches(run_and_compare(s, frames, 6), 1 + 2 * 4 * 6);
}

static cx_sender *scaled_by_its_sum(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(measured(p), CX_FOR(grow, inner(), .u = p->u, .step = CX_IN(0, int64_t))));
}

TEST_ON(a_group_reads_one_result_while_it_makes_the_next, ON_ALL) {
  check_launches(run_and_compare(s, scaled_by_its_sum, 5), 1 + 5);
}

static cx_sender *scaled_by_its_round(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(measured(p), picked(p), cx_iteration(),
                                        CX_FOR(grow, inner(), .u = p->u, .step = CX_IN(0, int64_t))));
}

TEST_ON(every_round_keeps_its_number, ON_ALL) {
  CHECK_EQ(is_rotated(run_and_compare(s, scaled_by_its_round, 12)), rotates());
}

/* ---- What stays ---- */

static cx_sender *walls_inside(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(set_walls(p, 1), measured(p), picked(p), diffused(p)));
}

static cx_sender *weighted_by_its_round(const solver *p) {
  cx_sender *sum = CX_REDUCE(measure, inner(), .u = p->u, .weight = CX_IN(0, int64_t));
  return cx_repeat_n(p->rounds, cx_pipe(cx_iteration(), sum, picked(p), grown(p)));
}

static cx_sender *result_stored_last(const solver *p) {
  return cx_repeat_n(
      p->rounds, cx_pipe(measured(p), CX_FOR(grow, inner(), .u = p->u, .step = CX_IN(0, int64_t)), CX_INTO(p->clock)));
}

static cx_sender *cell_copied_last(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(measured(p), picked(p), grown(p),
                                        cx_copy(&p->u[(3 * M + 3) * M + 3], p->clock, sizeof *p->clock)));
}

/* Only the second row is in the way, and it lies beyond the copy's own number of bytes. */
static cx_sender *column_copied_last(const solver *p) {
  const size_t cell = sizeof *p->u, pitch = ((3 * M + 3) * M + 3) * cell;
  return cx_repeat_n(p->rounds,
                     cx_pipe(measured(p), picked(p), grown(p), cx_copy2d(p->u, pitch, p->clock, cell, cell, 2)));
}

static cx_sender *waiting_for_a_flag(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(CX_THEN(look_at_flag, .flag = p->clock + 3), measured(p), picked(p), grown(p)));
}

static cx_sender *marking(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(CX_REDUCE(measure_and_mark, inner(), .u = p->u), picked(p), grown(p)));
}

static cx_sender *summing_neighbours(const solver *p) {
  return cx_repeat_n(p->rounds,
                     cx_pipe(CX_REDUCE(measure, inner(), .u = p->u + M * M, .weight = NULL), picked(p), grown(p)));
}

static cx_sender *without_a_reduction(const solver *p) {
  return cx_repeat_n(p->rounds, cx_pipe(grown(p), set_walls(&(solver){.u = p->v}, 0), grown(p)));
}

TEST_ON(nothing_overtakes_a_step_that_it_needs_or_disturbs, ON_ALL) {
  pipeline_fn *const pipelines[] = {walls_inside,       weighted_by_its_round, result_stored_last, cell_copied_last,
                                    column_copied_last, waiting_for_a_flag,    summing_neighbours};
  for (size_t k = 0; k < sizeof pipelines / sizeof *pipelines; ++k)
    CHECK(!has_moved(run_and_compare(s, pipelines[k], 8)));
}

TEST_ON(a_reduction_that_writes_stays_in_its_round, ON_ALL) { CHECK(!has_moved(run_and_compare(s, marking, 8))); }

TEST_ON(a_loop_that_may_be_tiled_is_left_alone, ON_ALL) {
  CHECK_EQ(has_moved(run_and_compare(s, without_a_reduction, 8)), fuses() && !rotates());
}

/* ---- Outside loops ---- */

static cx_sender *round_walls(const solver *p) { return cx_pipe(grown(p), set_walls(p, 0), grown(p)); }

TEST_ON(a_kernel_does_not_overtake_one_that_reads_what_it_writes, ON_ALL) {
  CHECK(!has_moved(run_and_compare(s, round_walls, 0)));
}

static cx_sender *round_other_walls(const solver *p) {
  return cx_pipe(grown(p), set_walls(&(solver){.u = p->v}, 1), grown(p), measured(p), picked(p));
}

TEST_ON(a_whole_group_moves_up, ON_ALL) { check_launches(run_and_compare(s, round_other_walls, 0), 2); }

/* ---- Tested loops ---- */

static cx_sender *while_measured(const solver *p, cx_sender *update) {
  return cx_repeat_while(cx_pipe(measured(p), picked(p), device_load(p->clock + 2), device_below(p->rounds + 1)),
                         update);
}

static cx_sender *growing_while_measured(const solver *p) { return while_measured(p, grown(p)); }
static cx_sender *diffusing_while_measured(const solver *p) { return while_measured(p, diffused(p)); }

TEST_ON(the_reduction_in_a_test_joins_the_end_of_the_body, ON_ALL) {
  for (int64_t rounds = 0; rounds <= 4; ++rounds) {
    CHECK_EQ(is_rotated(run_and_compare(s, growing_while_measured, rounds)), rotates());
    CHECK_EQ(is_rotated(run_and_compare(s, diffusing_while_measured, rounds)), rotates());
  }
}

CX_REDUCE_KERNEL(divide, (z, y, x), (GRID(u), (const int64_t *, clock), (int64_t, rounds)), (int64_t, sum, CX_SUM),
                 { sum += u[z][y][x] / (rounds - clock[2]); })

static cx_sender *until_last(const solver *p, cx_sender *round) {
  return cx_repeat_until(cx_pipe(round, device_load(p->clock + 2), device_at_least(p->rounds)));
}

static cx_sender *dividing_by_the_rounds_left(const solver *p) {
  return cx_pipe(CX_REDUCE(divide, inner(), .u = p->u, .clock = p->clock, .rounds = p->rounds), picked(p), grown(p));
}

static cx_sender *counted_divisions(const solver *p) { return cx_repeat_n(p->rounds, dividing_by_the_rounds_left(p)); }
static cx_sender *tested_divisions(const solver *p) { return until_last(p, dividing_by_the_rounds_left(p)); }

TEST_ON(no_reduction_faults_in_a_round_that_never_runs, ON_ALL) {
  CHECK_EQ(is_rotated(run_and_compare(s, counted_divisions, 5)), rotates());
  CHECK(!has_moved(run_and_compare(s, tested_divisions, 5)));
}

static cx_sender *heat_until(const solver *p) { return until_last(p, heat_step(p)); }

static cx_sender *heat_while(const solver *p) {
  return cx_repeat_while(cx_pipe(device_load(p->clock + 2), device_below(p->rounds)), heat_step(p));
}

static cx_sender *growing_until(const solver *p) { return until_last(p, cx_pipe(measured(p), picked(p), grown(p))); }

static cx_sender *growing_while(const solver *p) {
  return cx_repeat_while(cx_pipe(cx_iteration(), device_below(p->rounds)), cx_pipe(measured(p), picked(p), grown(p)));
}

TEST_ON(a_device_runs_a_harmless_reduction_before_the_test_of_its_round, ON_ALL) {
  pipeline_fn *const pipelines[] = {heat_until, heat_while, growing_until, growing_while};
  for (size_t k = 0; k < sizeof pipelines / sizeof *pipelines; ++k)
    for (int64_t rounds = 0; rounds <= 4; ++rounds)
      CHECK_EQ(is_rotated(run_and_compare(s, pipelines[k], rounds)), rotates() && test_is_on(ON_DEVICE));
}

static cx_sender *sending_its_last_sum(const solver *p) {
  cx_sender *test = cx_pipe(cx_iteration(), device_at_least(p->rounds));
  cx_sender *round = cx_pipe(measured(p), CX_FOR(grow, inner(), .u = p->u, .step = CX_IN(0, int64_t)),
                             cx_when_all(cx_forward(), test));
  return cx_pipe(cx_repeat_until(round), CX_INTO(p->clock + 3));
}

TEST_ON(a_loop_sends_the_result_of_its_last_round, ON_ALL) { run_and_compare(s, sending_its_last_sum, 3); }

CX_REDUCE_KERNEL(look_up, (z, y, x), (GRID(u), (const int64_t *, clock)), (int64_t, sum, CX_SUM), {
  const int64_t weights[5] = {3, 1, 4, 1, 5};
  sum += u[z][y][x] * weights[clock[2]];
})

CX_REDUCE_KERNEL(look_aside, (z, y, x), (GRID(u), (const int64_t *, clock)), (int64_t, sum, CX_SUM),
                 { sum += u[z][y][x] * clock[clock[2] & 3]; })

CX_REDUCE_KERNEL(count_up, (z, y, x), (GRID(u), (const int64_t *, clock)), (int64_t, sum, CX_SUM), {
  for (int64_t k = clock[2]; k != 4; ++k) sum += u[z][y][x];
})

CX_REDUCER(common_divisor, (int64_t, a, b), (0), {
  while (b) {
    const int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
})

CX_REDUCE_KERNEL(fold_by_dividing, (z, y, x), (GRID(u), (const int64_t *, clock)), (int64_t, divisor, common_divisor), {
  if (z == 1 && y == 1 && x == 1) divisor = u[z][y][x];
})

#define UNTIL_LAST(name)                                                                                        \
  static cx_sender *until_last_##name(const solver *p) {                                                        \
    return until_last(p, cx_pipe(CX_REDUCE(name, inner(), .u = p->u, .clock = p->clock), picked(p), grown(p))); \
  }
UNTIL_LAST(look_up)
UNTIL_LAST(look_aside)
UNTIL_LAST(count_up)
UNTIL_LAST(fold_by_dividing)

TEST_ON(a_reduction_whose_data_could_lead_it_astray_waits_for_the_test, ON_ALL) {
  CHECK(!has_moved(run_and_compare(s, until_last_look_up, 5)));
  CHECK(!has_moved(run_and_compare(s, until_last_look_aside, 5)));
  CHECK(!has_moved(run_and_compare(s, until_last_count_up, 5)));
  CHECK(!has_moved(run_and_compare(s, until_last_fold_by_dividing, 5)));
}

static cx_sender *never_measuring_null(const solver *p) {
  cx_sender *sum = CX_REDUCE(measure, inner(), .u = NULL, .weight = p->clock + 3);
  return cx_repeat_while(cx_pipe(cx_iteration(), device_below(0)), cx_pipe(sum, picked(p), grown(p)));
}

TEST_ON(a_loop_with_no_round_follows_no_null_pointer, ON_ALL) {
  CHECK(!has_moved(run_and_compare(s, never_measuring_null, 0)));
}

CX_REDUCE_KERNEL(count_large, (z, y, x), (GRID(u), (const int64_t *, clock)), (int64_t, sum, CX_SUM),
                 { sum += (double)u[z][y][x] / (double)(5 - clock[2]) > 1000; })
UNTIL_LAST(count_large)

TEST_ON(a_round_that_never_runs_raises_no_floating_point_exception, ON_SERIAL) {
  CHECK_EQ(feclearexcept(FE_DIVBYZERO), 0);
  run_and_compare(s, until_last_count_large, 5);
  CHECK(!fetestexcept(FE_DIVBYZERO));
}

/* ---- Stops ---- */

static cx_status ask_to_stop(cx_call *call, void *source) {
  (void)call;
  cx_request_stop(source);
  return CX_OK;
}

static void destroy_source(void *source) { cx_stop_source_destroy(source); }

static cx_sender *stopped_heat(const solver *p) {
  cx_stop_source *source = cx_stop_source_create();
  test_defer(destroy_source, source);
  return cx_stoppable(source, cx_pipe(cx_then(ask_to_stop, source), heat(p)));
}

TEST_ON(a_stop_leaves_what_a_whole_round_left, ON_ALL) {
  const outcome *o = run(s, stopped_heat, 1000);
  CHECK_EQ(o->status, CX_STOPPED);
  CHECK_EQ(is_rotated(o), rotates());
  CHECK_LT(o->memory.clock[2], 1000);
  check_equals_unfused(o, heat, o->memory.clock[2]);
}
