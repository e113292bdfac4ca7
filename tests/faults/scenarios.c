/* Scenarios that between them use every sender. */
#include "sweep.h"

#include "stencils/support.h"

#include <signal.h>

#include "header/lib/vector.h"
CX_INCLUDE("../header/lib/vector.h", SINGLE)

#define SCENARIO(name)                                                                            \
  static cx_sender *name(world *w);                                                               \
  TEST_ON(name##_fail_cleanly_without_memory, ON_CPU | ON_SHUFFLE | OWN_PROCESS) { sweep(name); } \
  static cx_sender *name(__attribute__((unused)) world *w)

static cx_sender *sum_sevens(world *w) { return cx_pipe(fill(w->x, ELEMENTS, 7), sum_of(w->x, ELEMENTS)); }

SCENARIO(kernels_and_copies) {
  return cx_pipe(fill(w->x, ELEMENTS, 3), cx_copy(w->host, w->x, sizeof w->host),
                 cx_copy(w->pinned, w->host, sizeof w->host), host_emit(4), add_incoming(w->pinned, ELEMENTS),
                 cx_label("total", sum_of(w->pinned, ELEMENTS)), CX_INTO(w->x), device_load(w->x));
}

/* The second run makes a plan that is kept, and the third takes it. The next two do so for a band of sizes. */
static cx_sender *run_five_times(cx_call *call, void *user) {
  world *w = user;
  for (int64_t run = 0; run < 5; ++run) {
    cx_error err;
    const int64_t n = run < 3 ? ELEMENTS : ELEMENTS + 2 - run;
    int64_t total = 0;
    cx_sender *work = cx_pipe(just(run), CX_FILL(w->x, n, 3), cx_repeat_n(2, add_to(w->x, n, 2)), add_incoming(w->x, n),
                              sum_of(w->x, n), CX_INTO(&total));
    if (cx_run(w->other, work, &err) != CX_OK) return cx_just_error(err.code, err.message);
    CHECK_EQ(total, (7 + run) * n);
  }
  (void)call;
  return just(ANSWER);
}

static cx_sender *repeated_runs(world *w) { return cx_let_value(run_five_times, w); }

TEST_ON(kept_plans_fail_cleanly_without_memory, ON_THREADS | ON_SHUFFLE | OWN_PROCESS) { sweep(repeated_runs); }

CX_REDUCE_KERNEL(sum_by_parity, (i), ((const int64_t *, x)), (int64_t, sums, CX_SUM, [2]), { sums[i % 2] += x[i]; })

SCENARIO(array_accumulators) {
  return cx_pipe(fill(w->x, ELEMENTS, 7), CX_REDUCE(sum_by_parity, cx_range1(ELEMENTS), .x = w->x, .sums = w->pinned),
                 sum_of(w->pinned, 2));
}

CX_FOR_KERNEL(add_norm, (i), ((int64_t *, x), (vector, v)), { x[i] += (int64_t)norm(v); })

SCENARIO(kernels_with_a_header) {
  return cx_pipe(fill(w->x, ELEMENTS, 2), CX_FOR(add_norm, cx_range1(ELEMENTS), .x = w->x, .v = {3, 4}),
                 sum_of(w->x, ELEMENTS));
}

CX_FOR_KERNEL(add_to_row_above, (y, x), ((const int64_t *, from), (int64_t *, to), (const int64_t *, round)),
              { to[10 * y + x] = from[10 * (y ? y - 1 : 0) + x] + (*round > 0); })

static cx_sender *tiles_and_swaps(world *w) {
  w->s->spec.tile_bytes = 1024;
  cx_sender *step =
      CX_FOR(add_to_row_above, cx_range2(ELEMENTS / 10, 10), .from = w->x, .to = w->pinned, .round = CX_IN(0, int64_t));
  return cx_pipe(fill(w->x, ELEMENTS, 3),
                 cx_repeat_n(5, cx_pipe(cx_iteration(), step, cx_swap(w->x, w->pinned, sizeof w->host))),
                 sum_of(w->x, ELEMENTS));
}

TEST_ON(tiles_and_swaps_fail_cleanly_without_memory, ON_SERIAL | ON_SHUFFLE_GRAPH | OWN_PROCESS) {
  sweep(tiles_and_swaps);
}

/* It has a snapshot of the round, a frame for the clamped row, and a round left after the pairs of sweeps. */
static cx_sender *overlapped_tiles(world *w) {
  const cx_range grid = cx_range2(ELEMENTS / 10, 10);
  with_cache(w->s, 1);
  cx_sender *there = CX_FOR(add_to_row_above, grid, .from = w->x, .to = w->pinned, .round = CX_IN(0, int64_t));
  cx_sender *back = CX_FOR(add_to_row_above, grid, .from = w->pinned, .to = w->x, .round = CX_IN(0, int64_t));
  return cx_pipe(fill(w->x, ELEMENTS, 3), cx_repeat_n(3, cx_pipe(cx_iteration(), there, cx_iteration(), back)),
                 sum_of(w->x, ELEMENTS));
}

TEST_ON(overlapped_tiles_fail_cleanly_without_memory, ON_SHUFFLE_GRAPH | OWN_PROCESS) {
  if (!s->spec.fuse) return;
  sweep(overlapped_tiles);
  world w = {.s = s, .x = cx_alloc(s, sizeof w.host), .pinned = cx_alloc_host(s, sizeof w.host)};
  CHECK_CONTAINS(run_and_explain(s, overlapped_tiles(&w)), "with its edges in launches of their own");
  cx_free(w.x);
  cx_free(w.pinned);
}

CX_FOR_KERNEL(add_round, (i), ((int64_t *, x), (const int64_t *, round)), { x[i] += *round; })

SCENARIO(rotated_loops) {
  cx_sender *step = CX_FOR(add_round, cx_range1(ELEMENTS), .x = w->x, .round = CX_IN(0, int64_t));
  return cx_pipe(fill(w->x, ELEMENTS, 1),
                 cx_repeat_n(4, cx_pipe(sum_of(w->x, ELEMENTS), CX_INTO(w->pinned), cx_iteration(), step)),
                 sum_of(w->x, ELEMENTS));
}

SCENARIO(algorithms) {
  cx_scheduler *derived = cx_scheduler_derive(w->s, NULL, NULL, NULL);
  cx_sender *sums = cx_pipe(CX_FILL(w->x, ELEMENTS, 7), CX_INCLUSIVE_SCAN(w->x, w->x, ELEMENTS, CX_MAX),
                            CX_SORT(w->x, 5), CX_REDUCE_ARRAY(int64_t, w->x, ELEMENTS, CX_SUM));
  cx_sender *work = cx_on(derived ? derived : w->s, sums);
  cx_scheduler_close(derived);
  return work;
}

static cx_sender *selections_and_runs(world *w) {
  int64_t *x = w->x, *y = w->pinned;
  return cx_pipe(CX_SEQUENCE(x, 40, 0, 1), CX_UNIQUE(x, x, 40), CX_REDUCE_BY_KEY(y, y + 40, x, x, 40, CX_SUM),
                 CX_MAX_ELEMENT(y + 40, 40), CX_HISTOGRAM(x, 1, y, 40, 0, 7), device_load(x), device_plus(ANSWER - 7));
}

TEST_ON(selections_fail_cleanly_without_memory, ON_SERIAL | ON_SHUFFLE_GRAPH | OWN_PROCESS) {
  sweep(selections_and_runs);
}

static cx_sender *sized_sets(world *w) {
  int64_t *x = w->x, *y = w->pinned;
  return cx_pipe(CX_SEQUENCE(y, 8, 0, 1), CX_SET_INTERSECTION(x, y, 8, y + 5, 3),
                 cx_sized_at(CX_IN(0, int64_t), CX_REDUCE_ARRAY(int64_t, x, 8, CX_MAX)), device_plus(ANSWER - 7));
}

TEST_ON(sized_algorithms_fail_cleanly_without_memory, ON_SERIAL | ON_SHUFFLE_GRAPH | OWN_PROCESS) { sweep(sized_sets); }

static cx_sender *in_regions(world *w) {
  cx_sender *rounds = cx_repeat_n(2, cx_scoped_region("round", add_to(w->x, ELEMENTS, 2)));
  cx_sender *mixed = cx_pipe(cx_copy(w->pinned, w->x, sizeof w->host), host_emit(3), add_incoming(w->pinned, ELEMENTS));
  return cx_pipe(fill(w->x, ELEMENTS, 0), rounds, cx_scoped_region("mixed", mixed), sum_of(w->pinned, ELEMENTS));
}

static void ignore_event(const cx_event *e, void *user) { (void)e, (void)user; }

TEST_ON(observed_regions_fail_cleanly_without_memory, ON_SERIAL | ON_SHUFFLE_GRAPH | OWN_PROCESS) {
  cx_observe(ignore_event, NULL);
  sweep(in_regions);
}

SCENARIO(moves) {
  return cx_pipe(cx_schedule(w->other), sum_sevens(w), cx_continues_on(w->s), device_plus(1),
                 cx_on(w->other, host_plus(1)), cx_starts_on(w->other, cx_group(device_plus(-2))));
}

SCENARIO(environments) { return cx_with(w, w->x, cx_split(cx_with(w->x, w, let_return(cx_let_value, sum_sevens(w))))); }

SCENARIO(dags) {
  const cx_edge edges[] = {{2, 0}, {2, 1}, {0, 3}, {1, 3}};
  cx_sender *kernels[] = {add_to(w->x, 50, 2), add_to(w->x + 50, 50, 2), fill(w->x, ELEMENTS, 3),
                          add_to(w->x, ELEMENTS, 1)};
  cx_sender *mixed[] = {add_to(w->x, ELEMENTS, 1), cx_on(w->other, host_emit(1)), cx_dag(kernels, 4, edges, 4),
                        host_emit(2)};
  return cx_pipe(cx_repeat_n(2, cx_dag(mixed, 4, edges, 4)), sum_of(w->x, ELEMENTS));
}

/* It looks long enough to be worth overlapping. */
CX_FOR_KERNEL(count_to, (i), ((int64_t, goal), (int64_t *, x)), {
  for (int64_t k = 0; k < 1000000; ++k)
    if (++x[i] == goal) break;
})

SCENARIO(overlapped_steps) {
  cx_sender *all = fill(w->x, ELEMENTS, 0);
  for (int64_t k = 0; k < 4; ++k)
    all = cx_pipe(all, CX_FOR(count_to, cx_range1(1), .goal = 7 * k + 7, .x = w->x + k % 2));
  return cx_pipe(all, add_to(w->x + 2, 1, ANSWER - 21 - 28), sum_of(w->x, ELEMENTS));
}

SCENARIO(joins) {
  cx_sender *halves = cx_when_all(fill(w->x, 50, 7), cx_on(w->other, fill(w->x + 50, 50, 7)), cx_pass());
  cx_sender *values = cx_when_all(cx_forward(), host_plus(1), cx_when_all(device_plus(2), just(3)));
  cx_sender *race = cx_when_any(until_stopped(&w->gate, CX_STOPPED), device_plus(0), cx_delay(AN_HOUR));
  return cx_pipe(halves, sum_of(w->x, ELEMENTS), values, race);
}

SCENARIO(loops_and_branches) {
  cx_sender *step = add_to(w->x, ELEMENTS, 1);
  cx_sender *on_device = cx_repeat_while(cx_pipe(device_load(w->x), device_below(4)), cx_ref(step));
  cx_sender *on_host = cx_repeat_until(cx_pipe(cx_ref(step), cx_iteration(), host_plus(0), device_at_least(1)));
  cx_sender *choice = cx_pipe(device_load(w->x), device_below(7), cx_if(cx_ref(step), cx_pass()));
  return cx_pipe(fill(w->x, ELEMENTS, 0), cx_repeat_n(2, step), on_device, on_host, choice, sum_of(w->x, ELEMENTS));
}

static cx_status fail_with_message(cx_call *call, void *user) {
  (void)user;
  return cx_fail(call, FIRST_ERROR, "on purpose");
}

SCENARIO(handlers) {
  cx_sender *failures = cx_when_all(cx_label("first", cx_then(fail_with_message, NULL)), ending_with(SECOND_ERROR));
  return cx_pipe(failures, cx_upon_error(count_call, &w->count), cx_just_stopped(),
                 cx_upon_stopped(count_call, &w->count), returning(FIRST_ERROR),
                 let_return(cx_let_error, cx_just_stopped()), let_return(cx_let_stopped, sum_sevens(w)),
                 cx_finally(cx_pipe(fill(w->x, 1, 0), counting(&w->count))));
}

static cx_sender *count_to_answer(cx_call *call, void *user) {
  const int64_t value = CX_GET(call, 0, int64_t);
  if (value == ANSWER) return cx_forward();
  cx_sender *next = cx_pipe(host_plus(1), cx_let_value(count_to_answer, user));
  return value % 2 ? next : cx_pipe(next, device_plus(0));
}

static cx_sender *sum_in_scratch(cx_call *call, void *user) {
  (void)user;
  int64_t *scratch = cx_call_temp(call, ELEMENTS * sizeof *scratch);
  return scratch ? cx_pipe(fill(scratch, ELEMENTS, 7), sum_of(scratch, ELEMENTS)) : cx_pass();
}

SCENARIO(lets_and_defer) {
  return cx_pipe(cx_defer(sum_in_scratch, NULL), host_plus(-3), cx_let_value(count_to_answer, NULL));
}

static cx_status put_many(cx_call *call, void *user) {
  (void)user;
  for (int k = 0; k < 300; ++k) CX_PUT(call, int64_t, ANSWER + k);
  return CX_OK;
}

static void put_many_and_complete(cx_call *call, void *user) { cx_complete(call, put_many(call, user)); }

static cx_status ignore_chunk(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call;
  (void)user;
  CHECK_LT(begin, end);
  return CX_OK;
}

SCENARIO(long_lists_bulk_and_async) {
  cx_sender *bulk = test_is_on(ON_CPU) ? cx_bulk(1000, ignore_chunk, NULL) : cx_pass();
  return cx_pipe(cx_then(put_many, NULL), cx_when_all(cx_forward(), cx_async(put_many_and_complete, NULL)), bulk);
}

SCENARIO(long_pipes_and_wide_joins) {
  cx_sender *step = host_plus(1), *chain = just(ANSWER - 20), *branches[100];
  for (int k = 0; k < 20; ++k) chain = cx_pipe(chain, cx_ref(step));
  for (size_t k = 0; k < COUNT_OF(branches); ++k) branches[k] = cx_ref(step);
  cx_unref(step);
  return cx_pipe(chain, cx_when_all_n(branches, COUNT_OF(branches)), host_plus(-1));
}

SCENARIO(delays_and_stop_sources) {
  cx_sender *stopped =
      cx_stoppable(w->source, cx_pipe(requesting_stop(w->source), cx_unstoppable(cx_delay(1000)), cx_delay(AN_HOUR)));
  return cx_pipe(stopped, cx_upon_stopped(count_call, &w->count), cx_delay(1000), just(ANSWER));
}

SCENARIO(signal_handlers) {
  const cx_status status = cx_stop_on_signal(w->source, SIGUSR1);
  return status == CX_OK ? just(ANSWER) : cx_just_error(status, "no signal");
}

SCENARIO(splits) {
  cx_sender *shared = cx_split(cx_starts_on(w->other, sum_sevens(w)));
  cx_sender *derived = cx_split(cx_pipe(cx_ref(shared), cx_continues_on(w->s), host_plus(0)));
  return cx_when_all(cx_pipe(shared, device_plus(0)), derived);
}

SCENARIO(scopes_and_futures) {
  cx_error err = {0};
  const cx_status spawned =
      cx_spawn(w->scope, cx_starts_on(w->s, cx_pipe(fill(w->pinned, ELEMENTS, 1), host_emit(1))), &err);
  cx_unref(cx_spawn_future(w->scope, cx_starts_on(w->s, cx_delay(AN_HOUR))));
  cx_sender *future = cx_spawn_future(w->scope, cx_starts_on(w->s, sum_sevens(w)));
  return cx_pipe(spawned == CX_OK ? cx_pass() : cx_just_error(spawned, err.message), future, cx_scope_join(w->scope));
}

static cx_status send_total(cx_call *call, void *user) {
  const world *w = user;
  CX_PUT(call, int64_t, ANSWER - 3 + w->count);
  return CX_OK;
}

static cx_sender *spawn_three(cx_call *call, void *user) {
  world *w = user;
  cx_status status = CX_OK;
  w->count = 0;
  for (int k = 0; k < 3 && status == CX_OK; ++k)
    status = cx_spawn(w->scope, cx_starts_on(cx_call_scheduler(call), counting(&w->count)), NULL);
  return status == CX_OK ? cx_pass() : cx_just_error(status, "cannot spawn");
}

/* A task that is dropped in silence would show in the total. */
SCENARIO(spawned_host_functions) {
  return cx_pipe(cx_let_value(spawn_three, w), cx_finally(cx_scope_join(w->scope)), cx_then(send_total, w));
}

static cx_status run_inner(cx_call *call, void *user) {
  world *w = user;
  int64_t sum = 0;
  const cx_status status = cx_run(w->other, cx_pipe(sum_sevens(w), CX_INTO(&sum)), NULL);
  CX_PUT(call, int64_t, sum);
  return status;
}

SCENARIO(waits_inside_a_step) { return cx_then(run_inner, w); }

/* An executor whose tasks run on the world's own scheduler. */
typedef struct errand {
  void (*run)(void *);
  void *task;
} errand;

static cx_status run_errand(cx_call *call, void *user) {
  (void)user;
  const errand e = CX_GET(call, 0, errand);
  e.run(e.task);
  return CX_OK;
}

static cx_status post_errand(void (*run)(void *), void *task, void *user) {
  world *w = user;
  return cx_spawn(w->scope, cx_pipe(cx_schedule(w->s), CX_JUST(errand, (errand){run, task}), cx_then(run_errand, NULL)),
                  NULL);
}

static cx_sender *on_an_executor(world *w) {
  cx_error err = {0};
  cx_scheduler *executor = cx_scheduler_from_executor("errands", post_errand, w, NULL, &err);
  if (!executor) return cx_just_error(err.code, err.message);
  cx_sender *work = cx_on(executor, cx_when_all(sum_sevens(w), host_emit(1)));
  cx_scheduler_close(executor);
  return work;
}

TEST_ON(executors_fail_cleanly_without_memory, ON_LOOP | OWN_PROCESS) { sweep(on_an_executor); }

TEST_ON(compiling_for_this_cpu_fails_cleanly_without_memory, ON_JIT | ON_CHECK | OWN_PROCESS) {
  sweep(kernels_and_copies);
}
