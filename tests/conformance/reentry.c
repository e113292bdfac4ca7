/* The library may be called from inside every kind of callback. */
#include "harness/kernels.h"

typedef struct errand {
  void (*run)(cx_scheduler *s);
  cx_scheduler *s;
  atomic_int done;
} errand;

static void run_errand(void *user) {
  errand *e = user;
  e->run(e->s);
  ++e->done;
}

static cx_status errand_in_then(cx_call *call, void *user) {
  (void)call;
  run_errand(user);
  return CX_OK;
}

static cx_sender *errand_in_let(cx_call *call, void *user) {
  errand_in_then(call, user);
  return cx_pass();
}

static void errand_on_stop(cx_call *call, void *user) {
  cx_on_stop(call, run_errand, user);
  cx_complete(call, CX_OK);
}

static cx_status errand_in_bulk(cx_call *call, int64_t begin, int64_t end, void *user) {
  return begin == 0 && end > 0 ? errand_in_then(call, user) : CX_OK;
}

/* Calls run(s) from each kind of callback, on `serial` and on `s` itself. A loop has one thread, so it cannot wait. */
static void call_from_everywhere(cx_scheduler *s, void (*run)(cx_scheduler *)) {
  cx_scheduler *hosts[] = {test_open("serial"), test_is_on(ON_LOOP) ? test_open("threads,count=1") : s};
  cx_stop_source *stopped = new_stop_source();
  cx_request_stop(stopped);
  for (size_t h = 0; h < COUNT_OF(hosts); ++h) {
    errand e = {run, s, 0};
    cx_sender *callers[] = {
        cx_when_all(cx_then(errand_in_then, &e), host_emit(1)),
        cx_let_value(errand_in_let, &e),
        cx_defer(errand_in_let, &e),
        cx_split(cx_defer(errand_in_let, &e)),
        cx_stoppable(stopped, cx_async(errand_on_stop, &e)),
        cx_owning(cx_pass(), &e, run_errand),
        cx_split(cx_owning(device_emit(1), &e, run_errand)),
        test_is_on(ON_CPU) ? cx_bulk(100, errand_in_bulk, &e) : cx_then(errand_in_then, &e),
    };
    for (int k = 0; k < (int)COUNT_OF(callers); ++k) {
      CHECK_RUN(hosts[h], callers[k]);
      await_count(&e.done, k + 1);
    }
    any_receiver receiver = {run_errand, &e, 0};
    cx_op *op = connect_to(hosts[h], device_emit(1), &receiver);
    start_and_wait(op);
    cx_op_destroy(op);
    CHECK_EQ(e.done, (int)(COUNT_OF(callers) + 1));
  }
}

static void run_a_pipeline(cx_scheduler *s) {
  cx_sender *shared = cx_split(cx_starts_on(s, device_emit(1)));
  CHECK_SENDS(s, cx_when_all(cx_pipe(cx_ref(shared), cx_delay(1000), host_plus(1)), shared), 2, 1);
}

TEST_ON(every_callback_may_run_a_pipeline, ON_ALL) { call_from_everywhere(s, run_a_pipeline); }

static void complete_and_wait(cx_scheduler *s) {
  gate g = {0};
  cx_op *op = start_on(NULL, cx_pipe(held_at(&g), cx_continues_on(s), device_emit(1)));
  open_gate(&g, CX_OK);
  CHECK_ENDS(op, CX_OK);
}

TEST_ON(every_callback_may_complete_another_operation_and_wait_for_it, ON_ALL) {
  call_from_everywhere(s, complete_and_wait);
}

static void stop_and_destroy(cx_scheduler *s) {
  gate g = {0};
  cx_scope *scope = cx_scope_create();
  CHECK_EQ(cx_spawn(scope, cx_starts_on(s, cx_delay(AN_HOUR)), NULL), CX_OK);
  cx_unref(cx_spawn_future(scope, until_stopped(&g, CX_STOPPED)));
  cx_op_destroy(start_on(s, cx_split(cx_delay(AN_HOUR))));
  cx_scope_destroy(scope);
  CHECK_EQ(g.stops, 1);
}

TEST_ON(every_callback_may_stop_and_destroy_other_work, ON_ALL) { call_from_everywhere(s, stop_and_destroy); }

static void start_on_serial(cx_scheduler *s) {
  (void)s;
  cx_op *op = start_on(NULL, cx_when_all(host_emit(1), cx_split(host_emit(2))));
  CHECK(cx_is_done(op));
  cx_op_destroy(op);
}

TEST_ON(steps_on_serial_run_inside_start_also_from_a_callback, ON_CPU) { call_from_everywhere(s, start_on_serial); }

typedef struct last_words {
  cx_op *op;
  cx_stop_source *source;
  atomic_int done;
} last_words;

static void destroy_everything(void *user) {
  last_words *w = user;
  cx_op_destroy(w->op);
  cx_stop_source_destroy(w->source);
  ++w->done;
}

TEST(receiver_may_destroy_the_stop_source_that_is_stopping_it) {
  gate first = {0}, second = {0};
  last_words w = {.source = cx_stop_source_create()};
  any_receiver receiver = {destroy_everything, &w, 0};
  cx_sender *work = cx_when_all(until_stopped(&first, CX_STOPPED), until_stopped(&second, CX_STOPPED));
  w.op = connect_to(NULL, cx_stoppable(w.source, work), &receiver);
  CHECK_EQ(cx_start(w.op), CX_OK);
  CHECK(cx_request_stop(w.source));
  CHECK_EQ(w.done, 1);
}

static void request_stop(void *source) { cx_request_stop(source); }

static void forward_stop(cx_call *call, void *source) {
  cx_on_stop(call, request_stop, source);
  cx_complete(call, CX_OK);
}

TEST_ON(stop_callback_may_request_a_stop, ON_ALL) {
  cx_stop_source *outer = new_stop_source(), *inner = new_stop_source();
  cx_sender *relay = cx_pipe(requesting_stop(outer), cx_async(forward_stop, outer), cx_async(forward_stop, inner));
  CHECK_STOPS(s, cx_when_all(cx_stoppable(inner, cx_delay(AN_HOUR)), cx_stoppable(outer, relay)));
}
