#include "harness/steps.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

/* ---- Checks ---- */

typedef struct value_list {
  size_t count;
  int64_t values[16];
} value_list;

static cx_status collect(cx_call *call, void *user) {
  value_list *list = user;
  list->count = cx_call_count(call);
  for (size_t k = 0; k < list->count && k < COUNT_OF(list->values); ++k) list->values[k] = CX_GET(call, k, int64_t);
  return CX_OK;
}

static cx_sender *placed_on(cx_scheduler *s, cx_sender *work) { return s ? cx_starts_on(s, work) : work; }

void check_sends(const char *file, int line, cx_scheduler *s, cx_sender *work, const int64_t *wanted, size_t count) {
  value_list got = {.count = SIZE_MAX};
  check_fails(file, line, s, cx_pipe(work, cx_then(collect, &got)), CX_OK, "");
  test_compare(file, line, "values sent == values wanted", got.count, count, TEST_EQUAL);
  for (size_t k = 0; k < count; ++k)
    if (got.values[k] != wanted[k])
      test_fail(file, line, "value %zu is %lld, but should be %lld", k, (long long)got.values[k], (long long)wanted[k]);
}

static void check_error(const char *file, int line, const cx_error *err, cx_status code, const char *part) {
  test_status(file, line, err->code, code, err);
  test_text(file, line, "the message", err->message, part, false);
  if (code != CX_STOPPED && !err->message[0]) test_fail(file, line, "the message is empty");
}

void check_fails(const char *file, int line, cx_scheduler *s, cx_sender *work, cx_status code, const char *part) {
  cx_error err = {0};
  test_status(file, line, s ? cx_run(s, work, &err) : cx_sync_wait(work, &err), code, &err);
  if (code != CX_OK) check_error(file, line, &err, code, part);
}

void check_refused(const char *file, int line, cx_scheduler *s, cx_sender *work, cx_status code, const char *part) {
  cx_error err = {0};
  if (cx_connect(placed_on(s, work), NULL, &err)) test_fail(file, line, "connecting should have given %d", code);
  check_error(file, line, &err, code, part);
}

void check_ends(const char *file, int line, cx_op *op, cx_status status) {
  cx_error err = {0};
  test_status(file, line, cx_wait(op, &err), status, &err);
  cx_op_destroy(op);
}

/* ---- Operations ---- */

cx_op *connect_with(cx_scheduler *s, cx_sender *work, const cx_receiver *receiver) {
  cx_error err = {0};
  cx_op *op = cx_connect(placed_on(s, work), receiver, &err);
  if (!op) FAIL("connecting gave %d: %s", err.code, err.message);
  return op;
}

cx_op *connect_on(cx_scheduler *s, cx_sender *work) { return connect_with(s, work, NULL); }

cx_op *start_on(cx_scheduler *s, cx_sender *work) {
  cx_op *op = connect_on(s, work);
  CHECK_EQ(cx_start(op), CX_OK);
  return op;
}

void start_and_wait(cx_op *op) {
  cx_error err = {0};
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_STATUS(cx_wait(op, &err), CX_OK, &err);
}

static void receive(any_receiver *receiver, cx_status status) {
  receiver->status = status;
  receiver->fn(receiver->user);
}

static void receive_values(cx_call *call, void *user) {
  (void)call;
  receive(user, CX_OK);
}

static void receive_error(const cx_error *error, void *user) { receive(user, error->code); }

static void receive_stop(void *user) { receive(user, CX_STOPPED); }

cx_op *connect_to(cx_scheduler *s, cx_sender *work, any_receiver *receiver) {
  return connect_with(s, work,
                      &(cx_receiver){sizeof(cx_receiver), receive_values, receive_error, receive_stop, receiver});
}

static void restart_or_destroy(void *user) {
  doomed *d = user;
  if (d->restarts-- > 0) CHECK_EQ(cx_start(d->op), CX_OK);
  else cx_op_destroy(d->op);
  ++d->calls;
}

void connect_doomed(doomed *d, cx_scheduler *s, cx_sender *work) {
  d->receiver = (any_receiver){restart_or_destroy, d, CX_OK};
  d->op = connect_to(s, work, &d->receiver);
}

void start_doomed(doomed *d, cx_scheduler *s, cx_sender *work) {
  connect_doomed(d, s, work);
  CHECK_EQ(cx_start(d->op), CX_OK);
}

static void destroy_stop_source(void *source) { cx_stop_source_destroy(source); }

cx_stop_source *new_stop_source(void) {
  cx_stop_source *source = cx_stop_source_create();
  CHECK(source);
  test_defer(destroy_stop_source, source);
  return source;
}

static void destroy_scope(void *scope) { cx_scope_destroy(scope); }

cx_scope *new_scope(void) {
  cx_scope *scope = cx_scope_create();
  CHECK(scope);
  test_defer(destroy_scope, scope);
  return scope;
}

/* ---- Threads and handshakes ---- */

pthread_t start_thread(void *(*main)(void *), void *argument) {
  pthread_t thread;
  CHECK_EQ(pthread_create(&thread, NULL, main, argument), 0);
  return thread;
}

void join_thread(pthread_t thread) { CHECK_EQ(pthread_join(thread, NULL), 0); }

void sleep_microseconds(long microseconds) {
  nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

/* It sleeps rather than yields: on a busy machine a yield gives away a whole time slice. */
void back_off(int polls) {
  if (polls > 500) sleep_microseconds(20);
}

void await_count(atomic_int *count, int least) {
  for (int polls = 0; *count < least; ++polls) back_off(polls);
}

void await_done(cx_op *op) {
  for (int polls = 0; !cx_is_done(op); ++polls) back_off(polls);
}

static void *wait_for_operation(void *user) {
  waiter *w = user;
  w->id = gettid();
  w->status = cx_wait(w->op, NULL);
  return NULL;
}

static bool is_asleep(int thread_id) {
  char path[64], line[256] = "";
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread_id);
  FILE *file = fopen(path, "r");
  if (!file) FAIL("cx_wait returned while its operation was running");
  const bool asleep = fgets(line, sizeof line, file) && strstr(line, ") S ");
  fclose(file);
  return asleep;
}

void start_waiter(waiter *w) {
  w->thread = start_thread(wait_for_operation, w);
  await_count(&w->id, 1);
  for (int asleep = 0; asleep < 2; asleep = is_asleep(w->id) ? asleep + 1 : 0) sleep_microseconds(100);
}

cx_status join_waiter(waiter *w) {
  join_thread(w->thread);
  return w->status;
}

/* ---- Steps ---- */

const cx_status channel_status[CHANNEL_COUNT] = {CX_OK, FIRST_ERROR, CX_STOPPED};

cx_sender *ending_with(cx_status status) {
  if (status == CX_OK) return cx_just();
  return status == CX_STOPPED ? cx_just_stopped() : cx_just_error(status, "boom");
}

cx_sender *just(int64_t value) { return CX_JUST(int64_t, value); }

cx_sender *just_bool(bool value) { return CX_JUST(bool, value); }

static cx_status emit_call(cx_call *call, void *value) {
  CX_PUT(call, int64_t, (intptr_t)value);
  return CX_OK;
}

cx_sender *host_emit(int64_t value) { return cx_then(emit_call, (void *)(intptr_t)value); }

static cx_status plus_call(cx_call *call, void *amount) {
  CX_PUT(call, int64_t, CX_GET(call, 0, int64_t) + (intptr_t)amount);
  return CX_OK;
}

cx_sender *host_plus(int64_t amount) { return cx_then(plus_call, (void *)(intptr_t)amount); }

static cx_status below_call(cx_call *call, void *limit) {
  CX_PUT(call, bool, CX_GET(call, 0, int64_t) < (intptr_t)limit);
  return CX_OK;
}

cx_sender *host_below(int64_t limit) { return cx_then(below_call, (void *)(intptr_t)limit); }

static cx_status return_call(cx_call *call, void *status) {
  (void)call;
  return (cx_status)(intptr_t)status;
}

cx_sender *returning(cx_status status) { return cx_then(return_call, (void *)(intptr_t)status); }

static cx_status stop_call(cx_call *call, void *source) {
  (void)call;
  cx_request_stop(source);
  return CX_OK;
}

cx_sender *requesting_stop(cx_stop_source *source) { return cx_then(stop_call, source); }

void increment(void *count) { ++*(atomic_int *)count; }

cx_status count_call(cx_call *call, void *count) {
  (void)call;
  increment(count);
  return CX_OK;
}

cx_sender *counting(atomic_int *count) { return cx_then(count_call, count); }

cx_status forbidden_call(cx_call *call, void *unused) {
  (void)call;
  (void)unused;
  FAIL("a step ran that should have been skipped");
}

cx_sender *forbidden(void) { return cx_then(forbidden_call, NULL); }

static cx_sender *give_sender(cx_call *call, void *next) {
  (void)call;
  return cx_ref(next);
}

static void drop_sender(void *sender) { cx_unref(sender); }

cx_sender *let_return(cx_sender *(*let)(cx_let_fn *, void *), cx_sender *next) {
  /* Not owning(let), since an error would skip that body whole. */
  return cx_pipe(cx_owning(cx_pass(), next, drop_sender), let(give_sender, next));
}

cx_status probe_call(cx_call *call, void *user) {
  probe *seen = user;
  const cx_error *error = cx_call_error(call);
  seen->value_count = cx_call_count(call);
  seen->error = error ? *error : (cx_error){0};
  seen->scheduler = cx_call_scheduler(call);
  seen->thread = pthread_self();
  seen->stop_requested = cx_stop_requested(call);
  ++seen->calls;
  return CX_OK;
}

cx_sender *probing(probe *seen) { return cx_then(probe_call, seen); }

cx_sender *probing_any(probe *seen) {
  return cx_pipe(probing(seen), cx_upon_error(probe_call, seen), cx_upon_stopped(probe_call, seen));
}

static void hold(cx_call *call, void *user) {
  gate *g = user;
  g->call = call;
  cx_on_stop(call, increment, &g->stops);
  ++g->entered;
}

cx_sender *held_at(gate *g) { return cx_async(hold, g); }

void open_gate(gate *g, cx_status status) {
  await_count(&g->entered, 1);
  --g->entered;
  cx_complete(g->call, status);
}

static void complete_on_stop(void *user) {
  gate *g = user;
  ++g->stops;
  cx_complete(g->call, g->on_stop);
}

static void hold_until_stop(cx_call *call, void *user) {
  gate *g = user;
  g->call = call;
  ++g->entered;
  cx_on_stop(call, complete_on_stop, g);
}

cx_sender *until_stopped(gate *g, cx_status status) {
  g->on_stop = status;
  return cx_async(hold_until_stop, g);
}
