/* Stop requests against completion. */
#include "race.h"

#include <stdlib.h>

typedef struct contest {
  doomed doomed;
  cx_stop_source *source;
  gate gate;
  atomic_int first_requests;
} contest;

static void start_or_stop(void *user, int racer) {
  contest *c = user;
  if (racer == 0) CHECK_EQ(cx_start(c->doomed.op), CX_OK);
  else c->first_requests += cx_request_stop(c->source);
}

static cx_sender *stoppable_work(int kind, contest *c) {
  switch (kind % 6) {
  case 0: return until_stopped(&c->gate, CX_STOPPED);
  case 1: return cx_when_all(cx_delay(AN_HOUR), cx_when_any(cx_delay(AN_HOUR), until_stopped(&c->gate, CX_STOPPED)));
  case 2: return cx_repeat_n(INT64_MAX, cx_when_all(host_emit(1), cx_delay(100)));
  case 3: return cx_repeat_n(INT64_MAX, device_emit(1));
  case 4: return let_return(cx_let_value, cx_stoppable(c->source, cx_pipe(device_emit(1), cx_delay(AN_HOUR))));
  default: return cx_split(cx_when_all(until_stopped(&c->gate, CX_STOPPED), device_emit(1)));
  }
}

TEST_ON(stop_is_never_lost_while_an_operation_starts, STRESSED) {
  for (int round = 0; round < 2 * race_rounds(); ++round) {
    contest c = {.source = cx_stop_source_create()};
    connect_doomed(&c.doomed, s, cx_stoppable(c.source, stoppable_work(round, &c)));
    race(start_or_stop, &c);
    cx_stop_source_destroy(c.source);
    await_count(&c.doomed.calls, 1);
    CHECK_EQ(c.doomed.receiver.status, CX_STOPPED);
    CHECK_EQ(c.first_requests, 1);
  }
}

/* The callback's state is freed as soon as cx_complete returns, so a late call is a use after free. */
typedef struct request {
  contest contest;
  cx_call *call;
  int *stops;
} request;

static void note_stop(void *stops) { ++*(int *)stops; }

static void send_request(cx_call *call, void *user) {
  request *r = user;
  r->call = call;
  cx_on_stop(call, note_stop, r->stops);
  ++r->contest.gate.entered;
}

static void reply_or_stop(void *user, int racer) {
  request *r = user;
  if (racer != 0) {
    cx_request_stop(r->contest.source);
    return;
  }
  cx_complete(r->call, CX_OK);
  CHECK_LE(*r->stops, 1);
  free(r->stops);
}

TEST_ON(stop_callback_never_outlives_complete, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    request r = {.contest.source = cx_stop_source_create(), .stops = calloc(1, sizeof(int))};
    CHECK(r.stops);
    start_doomed(&r.contest.doomed, s,
                 cx_stoppable(r.contest.source, cx_when_all(cx_async(send_request, &r), cx_pass())));
    await_count(&r.contest.gate.entered, 1);
    race(reply_or_stop, &r);
    await_count(&r.contest.doomed.calls, 1);
    CHECK_EQ(r.contest.doomed.receiver.status, CX_OK);
    cx_stop_source_destroy(r.contest.source);
  }
}

TEST_ON(timers_expire_while_they_are_being_stopped, STRESSED) {
  int64_t winner = 0;
  cx_sender *branches[4];
  for (int k = 0; k < 4; ++k) branches[k] = cx_pipe(cx_delay(20000 - k * 500), just(k + 1));
  cx_op *op = connect_on(s, cx_pipe(cx_when_any_n(branches, 4), CX_INTO(&winner)));
  for (int round = 0; round < 3 * race_rounds(); ++round, winner = 0) {
    start_and_wait(op);
    CHECK(winner >= 1 && winner <= 4);
  }
  cx_op_destroy(op);
}

TEST_ON(branches_fail_at_the_same_time, STRESSED) {
  cx_sender *failing = cx_when_all(returning(FIRST_ERROR), returning(CX_STOPPED), cx_delay(AN_HOUR), device_emit(1));
  cx_op *op = connect_on(s, cx_when_all(cx_ref(failing), let_return(cx_let_value, cx_ref(failing)), failing));
  for (int round = 0; round < 3 * race_rounds(); ++round) {
    CHECK_EQ(cx_start(op), CX_OK);
    CHECK_EQ(cx_wait(op, NULL), FIRST_ERROR);
  }
  cx_op_destroy(op);
}
