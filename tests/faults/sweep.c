#include "sweep.h"

#include "base/heap.h"
#include "ledger.h"

/* The requests numbered first..last fail. */
static atomic_long requests, first_failure, last_failure;

static bool request_fails(void) {
  const long number = ++requests;
  return number >= first_failure && number <= last_failure;
}

static bool fault_was_injected(void) { return requests >= first_failure; }

static void *serve(void *loop) {
  CHECK_EQ(cx_loop_run(loop), CX_OK);
  return NULL;
}

static void check_no_memory(const cx_error *err) {
  if (err->code != CX_ERR_NO_MEMORY || !err->message[0] || !fault_was_injected())
    FAIL("with requests %ld to %ld failing, the error is %d: %s", first_failure, last_failure, err->code, err->message);
}

static cx_scheduler *try_open(const char *spec) {
  cx_error err = {0};
  cx_scheduler *s = cx_scheduler_open(spec, &err);
  if (!s) check_no_memory(&err);
  return s;
}

static bool make_world(world *w) {
  w->s = try_open(test_spec());
  w->other = try_open(test_is_on(ON_LOOP) ? "serial" : test_spec());
  if (!w->s || !w->other) return false;
  w->x = cx_alloc(w->s, sizeof w->host);
  w->pinned = cx_alloc_host(w->s, sizeof w->host);
  w->scope = cx_scope_create();
  w->source = cx_stop_source_create();
  return w->x && w->pinned && w->scope && w->source;
}

static void destroy_world(world *w) {
  cx_stop_source_destroy(w->source);
  cx_scope_destroy(w->scope);
  cx_free(w->pinned);
  cx_free(w->x);
  cx_scheduler_close(w->other);
  cx_scheduler_close(w->s);
}

static void check_outcome(cx_status status, const cx_error *err, int64_t *result) {
  if (status != CX_OK) check_no_memory(err);
  else if (*result != ANSWER) FAIL("with request %ld failing, the result is %lld", first_failure, (long long)*result);
  *result = 0;
}

/* The second start shows that a failure leaves the operation fit for use. */
static void run_scenario(world *w, scenario *build) {
  atomic_int released = 0;
  int64_t result = 0;
  cx_error err = {0};
  cx_sender *work = cx_owning(cx_pipe(build(w), CX_INTO(&result)), &released, increment);
  cx_op *op = cx_connect(cx_starts_on(w->s, work), NULL, &err);
  if (!op) check_no_memory(&err);
  for (int start = 0; op && start < 2; ++start) {
    CHECK_EQ(cx_start(op), CX_OK);
    check_outcome(cx_wait(op, &err), &err, &result);
  }
  cx_op_destroy(op);
  CHECK_EQ(released, 1);
  cx_scope_destroy(w->scope);
  w->scope = NULL;
}

/* Returns whether the run got as far as the failing request. */
static bool run_with_faults(scenario *build, long first, long last) {
  requests = 0;
  first_failure = first;
  last_failure = last;
  world w = {0};
  if (!make_world(&w)) {
    CHECK(fault_was_injected());
  } else if (test_is_on(ON_LOOP)) {
    const pthread_t server = start_thread(serve, w.s);
    run_scenario(&w, build);
    cx_loop_finish(w.s);
    join_thread(server);
  } else {
    run_scenario(&w, build);
  }
  destroy_world(&w);
  return fault_was_injected();
}

/* A worker may free its last blocks a moment after the test has gone on. */
static void check_no_leak(size_t *kept) {
  for (int polls = 0; live_blocks() > *kept; ++polls) {
    if (polls == 300)
      FAIL("with requests %ld to %ld failing, %zu blocks leak", first_failure, last_failure, live_blocks() - *kept);
    sleep_microseconds(100L * polls);
  }
  *kept = live_blocks();
}

/* Fails each request alone, and then along with all that follow it. `kept` is NULL or the number of blocks allowed. */
static void fail_each_request(scenario *build, size_t *kept) {
  bool reached = true;
  for (long number = 1; reached; ++number) {
    reached = run_with_faults(build, number, number);
    if (kept) check_no_leak(kept);
    reached |= run_with_faults(build, number, LONG_MAX);
    if (kept) check_no_leak(kept);
    CHECK(reached || number > 1);
  }
}

/* The first pass also fails what the process makes once and keeps, such as the timer; the second can count blocks. */
void sweep(scenario *build) {
  heap_set_fault_hook(request_fails);
  fail_each_request(build, NULL);
  size_t kept = live_blocks();
  fail_each_request(build, &kept);
  heap_set_fault_hook(NULL);
}
