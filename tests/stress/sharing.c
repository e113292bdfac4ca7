/* Splits, scopes and futures with consumers that come and go. */
#include "race.h"

typedef struct commons {
  cx_scheduler *s;
  cx_sender *shared; /* each racer owns one reference */
  cx_scope *scope;
  int round;
  atomic_int runs;
  atomic_int accepted;
  atomic_int released;
} commons;

static cx_sender *counted_body(commons *c) {
  cx_sender *body = cx_pipe(counting(&c->runs), cx_delay(c->round % 3 * 10000), device_emit(5));
  return cx_owning(cx_starts_on(c->s, body), &c->released, increment);
}

static void race_for(cx_sender *shared, void (*body)(void *, int), commons *c) {
  c->shared = shared;
  for (int k = 1; k < RACERS; ++k) cx_ref(shared);
  race(body, c);
}

static void consume(void *user, int racer) {
  commons *c = user;
  CHECK_SENDS(c->s, cx_pipe(c->shared, racer % 2 ? device_plus(racer) : host_plus(racer)), 5 + racer);
}

TEST_ON(split_consumers_arrive_together, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    commons c = {.s = s, .round = round};
    race_for(cx_split(counted_body(&c)), consume, &c);
    CHECK_EQ(c.runs, 1);
    await_count(&c.released, 1);
  }
}

/* One that stays may find that all the earlier ones have left and stopped the body. */
static void come_and_go(void *user, int racer) {
  commons *c = user;
  int64_t value = 0;
  if (racer == c->round % 5) {
    cx_unref(c->shared);
    return;
  }
  cx_op *op = start_on(racer == 1 ? c->s : NULL, cx_pipe(c->shared, CX_INTO(&value)));
  if (racer == c->round % 4) {
    const cx_status status = cx_wait(op, NULL);
    CHECK(status == CX_OK ? value == 5 : status == CX_STOPPED);
  }
  cx_op_destroy(op);
  CHECK(value == 0 || value == 5);
}

TEST_ON(split_consumers_come_and_go, STRESSED) {
  for (int round = 0; round < 2 * race_rounds(); ++round) {
    commons c = {.s = s, .round = round};
    race_for(cx_split(counted_body(&c)), come_and_go, &c);
    await_count(&c.released, 1);
    CHECK_LE(c.runs, 1);
  }
}

TEST_ON(future_is_dropped_stopped_or_consumed_as_it_completes, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    commons c = {.s = s, .round = round, .scope = cx_scope_create()};
    cx_unref(cx_spawn_future(c.scope, counted_body(&c)));
    race_for(cx_spawn_future(c.scope, counted_body(&c)), come_and_go, &c);
    cx_scope_destroy(c.scope);
    CHECK_EQ(c.released, 2);
  }
}

static void spawn_some(void *user, int racer) {
  commons *c = user;
  for (int k = 0; k < 8; ++k) {
    if (racer == 0 && k == c->round % 16) cx_scope_close(c->scope);
    const cx_status status = cx_spawn(c->scope, cx_starts_on(c->s, counting(&c->runs)), NULL);
    CHECK(status == CX_OK || status == CX_STOPPED);
    c->accepted += status == CX_OK;
  }
  const int spawned = c->accepted;
  CHECK_RUN(c->s, cx_scope_join(c->scope));
  CHECK_LE(spawned, c->runs);
}

TEST_ON(threads_spawn_join_and_close_one_scope, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    commons c = {.s = s, .round = round, .scope = cx_scope_create()};
    race(spawn_some, &c);
    cx_scope_destroy(c.scope);
    CHECK_EQ(c.runs, c.accepted);
  }
}

static void spawn_or_stop(void *user, int racer) {
  commons *c = user;
  if (racer == 0) cx_scope_request_stop(c->scope);
  for (int k = 0; k < 4; ++k)
    CHECK_EQ(cx_spawn(c->scope, cx_owning(cx_starts_on(c->s, cx_delay(AN_HOUR)), &c->released, increment), NULL),
             CX_OK);
}

static cx_status destroy_scope(cx_call *call, void *scope) {
  (void)call;
  cx_scope_destroy(scope);
  return CX_OK;
}

TEST_ON(scope_is_stopped_while_threads_spawn_and_the_joiner_destroys_it, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    commons c = {.s = s, .scope = cx_scope_create()};
    race(spawn_or_stop, &c);
    CHECK_SENDS_NOTHING(round % 2 ? s : NULL, cx_pipe(cx_scope_join(c.scope), cx_then(destroy_scope, c.scope)));
    CHECK_EQ(c.released, 4 * RACERS);
  }
}

static cx_status add_pair(cx_call *call, void *user) {
  (void)user;
  CX_PUT(call, int64_t, CX_GET(call, 0, int64_t) + CX_GET(call, 1, int64_t));
  return CX_OK;
}

static cx_sender *fibonacci(cx_call *call, void *user) {
  const int64_t n = CX_GET(call, 0, int64_t);
  if (n < 2) return cx_forward();
  return cx_pipe(cx_when_all(cx_pipe(just(n - 1), cx_let_value(fibonacci, user)),
                             cx_pipe(just(n - 2), cx_let_value(fibonacci, user))),
                 cx_then(add_pair, NULL));
}

TEST_ON(recursive_lets_are_made_and_freed_on_many_workers, ON_THREADS) {
  for (int round = 0; round <= race_rounds() / 20; ++round)
    CHECK_SENDS(s, cx_pipe(just(17), cx_let_value(fibonacci, NULL)), 1597);
}

static void join_or_give_up(void *user, int racer) {
  commons *c = user;
  CHECK_EQ(cx_spawn(c->scope, counted_body(c), NULL), CX_OK);
  cx_op_destroy(start_on(racer % 2 ? c->s : NULL, cx_scope_join(c->scope)));
}

TEST_ON(joiners_give_up_while_the_scope_empties, STRESSED) {
  for (int round = 0; round < race_rounds(); ++round) {
    commons c = {.s = s, .round = round, .scope = cx_scope_create()};
    race(join_or_give_up, &c);
    CHECK_RUN(s, cx_scope_join(c.scope));
    CHECK_EQ(c.runs, RACERS);
    cx_scope_destroy(c.scope);
  }
}
