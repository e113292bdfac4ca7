/* Regions and events, as an observer sees them. */
#include "harness/kernels.h"
#include "names.h"

#include <string.h>

enum { N = 1000, MOST_EVENTS = 4096, NAME_BYTES = 64, COUNTERS = CX_COUNT_COMPILES + 1 };

static struct record {
  cx_event events[MOST_EVENTS];
  char names[MOST_EVENTS][NAME_BYTES];
  size_t count;
  uint64_t counted[COUNTERS];
} seen;

static void record(const cx_event *e, void *user) {
  (void)user;
  CHECK_LE(e->begin_ns, e->end_ns);
  if ((int)e->kind < COUNTERS) seen.counted[e->kind] += e->count;
  if (seen.count == MOST_EVENTS) return;
  snprintf(seen.names[seen.count], NAME_BYTES, "%s", e->name);
  seen.events[seen.count++] = *e;
}

static void stop_observing(void *unused) { cx_observe(NULL, unused); }

static void observe(void) {
  seen.count = 0;
  memset(seen.counted, 0, sizeof seen.counted);
  cx_observe(record, NULL);
  test_defer(stop_observing, NULL);
}

/* A NULL name matches any. */
static const cx_event *next_event(const cx_event *after, cx_event_kind kind, const char *name) {
  for (size_t k = after ? (size_t)(after - seen.events) + 1 : 0; k < seen.count; ++k)
    if (seen.events[k].kind == kind && (!name || strcmp(seen.names[k], name) == 0)) return &seen.events[k];
  return NULL;
}

static uint64_t calls(cx_event_kind kind, const char *name) {
  uint64_t total = 0;
  for (const cx_event *e = NULL; (e = next_event(e, kind, name));) total += e->count;
  return total;
}

static const cx_event *only(cx_event_kind kind, const char *name) {
  CHECK_EQ(calls(kind, name), 1);
  return next_event(NULL, kind, name);
}

static const cx_event *region(const char *name) { return only(CX_EVENT_REGION, name); }

#define CHECK_COVERS(outer, inner) \
  (CHECK_LE((outer)->begin_ns, (inner)->begin_ns), CHECK_LE((inner)->end_ns, (outer)->end_ns))

TEST(pushes_and_pops_must_pair_up_within_one_pipe) {
  for (int observed = 0; observed < 2; ++observed) {
    if (observed) observe();
    CHECK_REFUSED(NULL, cx_pipe(cx_push_region("open"), just(1)), CX_ERR_INVALID, "\"open\" has no cx_pop_region");
    CHECK_REFUSED(NULL, cx_pop_region(), CX_ERR_INVALID, "no cx_push_region before it");
    CHECK_REFUSED(NULL, cx_scoped_region("a", cx_pop_region()), CX_ERR_INVALID, "no cx_push_region before it");
    CHECK_REFUSED(NULL, cx_when_all(cx_push_region("a"), cx_pop_region()), CX_ERR_INVALID, "has no cx_pop_region");
    CHECK_REFUSED(NULL, cx_scoped_region(NULL, just(1)), CX_ERR_INVALID, "cx_scoped_region: the name is NULL");
    CHECK_REFUSED(NULL, cx_push_region(NULL), CX_ERR_INVALID, "cx_push_region: the name is NULL");
    CHECK_SENDS(NULL, cx_pipe(cx_pipe(just(4), cx_push_region("a")), cx_pipe(host_plus(1), cx_pop_region())), 5);
  }
}

TEST(regions_nest_only_so_deep) {
  cx_sender *work = cx_pass();
  for (int k = 0; k <= 1000; ++k) work = cx_pipe(cx_push_region("a"), work, cx_pop_region());
  CHECK_REFUSED(NULL, work, CX_ERR_LIMIT, "regions may nest 1000 deep");
}

TEST_ON(region_closes_on_every_channel_and_a_skipped_one_does_not_open, ON_ALL) {
  int64_t *x = device_array(s, N);
  for (int k = 0; k < CHANNEL_COUNT; ++k) {
    observe();
    cx_sender *first = cx_scoped_region("first", cx_pipe(fill(x, N, 1), ending_with(channel_status[k])));
    cx_sender *pushed = cx_pipe(cx_push_region("pushed"), host_emit(1), cx_pop_region());
    CHECK_EQ(cx_run(s, cx_pipe(first, cx_scoped_region("second", fill(x, N, 2)), pushed), NULL), channel_status[k]);
    CHECK_EQ(calls(CX_EVENT_REGION, "first"), 1);
    CHECK_EQ(calls(CX_EVENT_REGION, "second"), k == 0);
    CHECK_EQ(calls(CX_EVENT_REGION, "pushed"), k == 0);
  }
}

TEST_ON(region_covers_the_execution_of_its_work_and_of_no_other, ON_ALL) {
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  observe();
  cx_sender *mixed = cx_pipe(cx_scoped_region(AWKWARD_NAME, mirror(y, x, N)), host_emit(1), add_incoming(y, N));
  CHECK_RUN(s, cx_pipe(cx_scoped_region("before", fill(x, N, 1)), cx_scoped_region("mixed", mixed)));
  const cx_event *first = next_event(NULL, CX_EVENT_KERNEL, NULL);
  const cx_event *second = next_event(first, CX_EVENT_KERNEL, NULL);
  CHECK_EQ(calls(CX_EVENT_KERNEL, NULL), 3);
  CHECK_COVERS(region("before"), first);
  CHECK_LE(region("before")->end_ns, region("mixed")->begin_ns);
  CHECK_COVERS(region(AWKWARD_NAME), second);
  CHECK_COVERS(region("mixed"), only(CX_EVENT_FUNCTION, "cx_then"));
  CHECK_COVERS(region("mixed"), next_event(second, CX_EVENT_KERNEL, NULL));
}

TEST_ON(region_in_a_loop_is_reported_for_each_round, ON_ALL) {
  int64_t *x = device_array(s, N);
  observe();
  cx_op *op = connect_on(s, cx_repeat_n(40, cx_scoped_region("round", add_to(x, N, 1))));
  start_and_wait(op);
  CHECK_EQ(calls(CX_EVENT_REGION, "round"), 40);
  start_and_wait(op);
  CHECK_EQ(calls(CX_EVENT_REGION, "round"), 80);
  cx_op_destroy(op);
  CHECK_EQ(fetch(s, x), 80);
}

static void count_regions(const cx_event *e, void *count) { *(int *)count += e->kind == CX_EVENT_REGION; }

TEST_ON(region_around_a_stopped_loop_closes, ON_ALL & ~ON_SERIAL) {
  int64_t *cell = pinned_array(s, 1);
  cx_stop_source *source = new_stop_source();
  int regions = 0;
  cx_observe(count_regions, &regions);
  test_defer(stop_observing, NULL);
  cx_op *op = start_on(s, cx_stoppable(source, cx_scoped_region("endless", ticking_for_ever(cell))));
  await_ticks(s, cell, 3);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_EQ(regions, 1);
}

TEST_ON(regions_of_branches_that_overlap_are_seen_to, ON_SHUFFLE_GRAPH | UNFUSED) {
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  observe();
  CHECK_RUN(s, cx_when_all(cx_scoped_region("a", cx_repeat_n(20, add_to(x, N, 1))),
                           cx_scoped_region("b", cx_repeat_n(20, add_to(y, N, 1)))));
  CHECK_LT(region("a")->begin_ns, region("b")->end_ns);
  CHECK_LT(region("b")->begin_ns, region("a")->end_ns);
}

static cx_status meet(cx_call *call, int64_t begin, int64_t end, void *arrived) {
  (void)call, (void)begin, (void)end;
  increment(arrived);
  await_count(arrived, 2);
  return CX_OK;
}

TEST(each_thread_of_a_parallel_loop_reports_its_share) {
  atomic_int arrived = 0;
  observe();
  CHECK_RUN(test_open("threads,count=2"), cx_label("pair", cx_bulk(2, meet, &arrived)));
  CHECK_EQ(calls(CX_EVENT_SHARE, "pair"), 2);
}

TEST_ON(allocations_and_copies_are_reported_until_the_observer_is_removed, ON_ALL) {
  char bytes[24] = "";
  observe();
  void *p = cx_alloc(s, 100);
  CHECK_RUN(s, cx_copy(p, bytes, sizeof bytes));
  cx_free(p);
  cx_observe(NULL, NULL);
  cx_free(cx_alloc(s, 1));
  CHECK(only(CX_EVENT_ALLOC, "cx_alloc")->scheduler == s);
  CHECK_EQ(only(CX_EVENT_FREE, "cx_alloc")->bytes, 100);
  CHECK_EQ(only(CX_EVENT_COPY, "cx_copy")->bytes, sizeof bytes);
}

/* ---- What regions and observers cost ---- */

typedef cx_sender *wrapper(const char *name, cx_sender *body);

static cx_sender *unwrapped(const char *name, cx_sender *body) {
  (void)name;
  return body;
}

enum { LOOP_SHAPE = 4, SHAPES = 7 };

static cx_sender *shape(int k, wrapper *in, cx_scheduler *other, int64_t *x, int64_t *out) {
  cx_sender *step = in("step", add_to(x, N, 1));
  cx_sender *middle = NULL;
  switch (k) {
  case 0: middle = cx_pipe(step, in("again", add_to(x, N, 1))); break;
  case 1: middle = in("away", cx_on(other, step)); break;
  case 2: middle = in("host", cx_pipe(step, in("function", host_emit(1)), add_incoming(x, N))); break;
  case 3: middle = cx_pipe(step, cx_when_all(in("left", add_to(x, 9, 1)), in("right", add_to(x + 9, 9, 1)))); break;
  case LOOP_SHAPE: middle = cx_repeat_while(in("test", cx_pipe(device_load(x), device_below(5))), step); break;
  case 5: middle = cx_pipe(in("test", cx_pipe(device_load(x), device_below(5))), cx_if(step, cx_pass())); break;
  default: middle = cx_pipe(in("value", cx_pipe(step, sum_of(x, N))), device_plus(1), in("use", add_incoming(x, N)));
  }
  return in("all", cx_pipe(in("fill", fill(x, N, 0)), middle, in("sum", sum_of(x, N)), CX_INTO(out)));
}

typedef struct cost {
  uint64_t counts[COUNTERS];
  int64_t result;
} cost;

static cost measure(cx_scheduler *s, cx_scheduler *other, int64_t *x, int k, wrapper *in) {
  cost c = {0};
  for (int n = 0; n < COUNTERS; ++n) c.counts[n] -= cx_scheduler_count(s, n) + cx_scheduler_count(other, n);
  CHECK_ENDS(start_on(s, shape(k, in, other, x, &c.result)), CX_OK);
  for (int n = 0; n < COUNTERS; ++n) c.counts[n] += cx_scheduler_count(s, n) + cx_scheduler_count(other, n);
  return c;
}

/* On opencl the host waits after each batch of a loop's rounds, whose size depends on the clock. */
static bool count_repeats(int counter, int k) {
  return counter != CX_COUNT_HOST_WAITS || k != LOOP_SHAPE || !test_is_on(ON_OPENCL);
}

TEST_ON(regions_change_no_count_while_no_tool_is_attached, ON_ALL) {
  cx_scheduler *other = test_open(test_spec());
  int64_t *x = device_array(s, N);
  for (int k = 0; k < SHAPES; ++k) {
    const cost plain = measure(s, other, x, k, unwrapped), wrapped = measure(s, other, x, k, cx_scoped_region);
    CHECK_EQ(wrapped.result, plain.result);
    for (int n = 0; n < CX_COUNT_COMPILES; ++n)
      if (count_repeats(n, k)) CHECK_EQ(wrapped.counts[n], plain.counts[n]);
    CHECK_EQ(wrapped.counts[CX_COUNT_COMPILES], 0);
  }
}

TEST_ON(observer_adds_no_host_wait_and_sees_all_that_is_counted, ON_ALL | UNFUSED) {
  cx_scheduler *other = test_open(test_spec());
  int64_t *x = device_array(s, N);
  for (int k = 0; k < SHAPES; ++k) {
    const cost plain = measure(s, other, x, k, unwrapped);
    observe();
    const cost observed = measure(s, other, x, k, cx_scoped_region);
    cx_observe(NULL, NULL);
    CHECK_EQ(observed.result, plain.result);
    if (count_repeats(CX_COUNT_HOST_WAITS, k))
      CHECK_EQ(observed.counts[CX_COUNT_HOST_WAITS], plain.counts[CX_COUNT_HOST_WAITS]);
    if (test_is_on(ON_THREADS | ON_SHUFFLE))
      CHECK_EQ(observed.counts[CX_COUNT_LAUNCHES], plain.counts[CX_COUNT_LAUNCHES]);
    for (int n = 0; n < COUNTERS; ++n) CHECK_EQ(seen.counted[n], observed.counts[n]);
    CHECK_COVERS(region("all"), region("sum"));
  }
}

static cx_status count_pass(cx_call *call, void *passes) {
  (void)call;
  ++*(int *)passes;
  return CX_OK;
}

TEST_ON(observed_enqueue_stays_out_of_graphs, ON_DEVICE) {
  int passes = 0;
  observe();
  cx_op *op = connect_on(s, cx_repeat_n(3, cx_enqueue(count_pass, &passes)));
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(passes, 6);
  CHECK_EQ(calls(CX_EVENT_KERNEL, "cx_enqueue"), 6);
  CHECK_EQ(cx_scheduler_count(s, CX_COUNT_GRAPHS_BUILT), 0);
}
