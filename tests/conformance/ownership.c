/* Who holds a sender, and for how long: cx_ref, cx_owning, cx_defer and cx_call_temp. */
#include "harness/kernels.h"

TEST_ON(each_use_of_a_sender_gets_its_own_state, ON_ALL) {
  cx_sender *step = cx_repeat_until(cx_when_all(device_plus(1), cx_pipe(cx_iteration(), device_at_least(2))));
  CHECK_SENDS(s, cx_pipe(just(1), cx_ref(step), cx_when_all(cx_ref(step), cx_pipe(cx_ref(step), cx_ref(step)))), 3, 4);
  CHECK_SENDS(s, cx_pipe(just(10), step), 11);
}

TEST(appending_to_a_shared_pipe_leaves_it_as_it_was) {
  cx_sender *base = cx_pipe(just(1), host_plus(1));
  cx_sender *longer = cx_pipe(cx_ref(base), host_plus(10));
  CHECK_SENDS(NULL, cx_pipe(cx_ref(base), host_plus(100)), 102);
  CHECK_SENDS(NULL, base, 2);
  CHECK_SENDS(NULL, longer, 12);
}

/* In cx_when_all(cx_pipe(cx_ref(s), a), cx_pipe(s, b)), a compiler may give `s` away before it takes the reference. */
static cx_sender *give_away_first(cx_sender *(*wrap)(cx_sender *), cx_sender *shared) {
  cx_sender *second = wrap(shared);
  return cx_when_all(cx_pipe(cx_ref(shared), host_plus(10)), second);
}

static cx_sender *append(cx_sender *body) { return cx_pipe(body, host_plus(100)); }
static cx_sender *prepend(cx_sender *body) { return cx_pipe(cx_pass(), body); }
static cx_sender *pipe_alone(cx_sender *body) { return cx_pipe(body); }
static cx_sender *join_alone(cx_sender *body) { return cx_when_all(body); }
static cx_sender *never_repeat(cx_sender *body) { return cx_repeat_n(0, body); }
static cx_sender *append_null(cx_sender *body) { return cx_pipe(body, NULL); }
static cx_sender *append_broken(cx_sender *body) { return cx_pipe(body, cx_then(NULL, NULL)); }
static cx_sender *on_null(cx_sender *body) { return cx_on(NULL, body); }
static cx_sender *join_null(cx_sender *body) { return cx_when_any(NULL, body); }
static cx_sender *choose_null(cx_sender *body) { return cx_if(body, NULL); }

TEST(sender_that_was_given_away_lives_until_the_expression_ends) {
  CHECK_SENDS(NULL, give_away_first(append, cx_pipe(just(1), host_plus(1))), 12, 102);
  CHECK_SENDS(NULL, give_away_first(never_repeat, cx_pipe(just(1), host_plus(1))), 12);
  cx_sender *(*const wraps[])(cx_sender *) = {prepend, pipe_alone, join_alone, cx_group, cx_split};
  for (size_t k = 0; k < COUNT_OF(wraps); ++k)
    CHECK_SENDS(NULL, give_away_first(wraps[k], cx_pipe(just(1), host_plus(1))), 12, 2);
}

TEST(failing_constructor_does_not_release_its_argument_early) {
  cx_sender *(*const wraps[])(cx_sender *) = {append_null, append_broken, on_null, join_null, choose_null};
  for (size_t k = 0; k < COUNT_OF(wraps); ++k) {
    atomic_int released = 0;
    cx_sender *work = give_away_first(wraps[k], cx_owning(just(1), &released, increment));
    CHECK_EQ(released, 0);
    CHECK_REFUSED(NULL, work, CX_ERR_INVALID, "NULL");
    CHECK_EQ(released, 1);
  }
}

TEST_ON(owned_memory_goes_with_the_last_sender_or_operation, ON_ALL) {
  atomic_int released = 0;
  cx_sender *work = cx_owning(cx_pipe(device_emit(1), host_plus(1)), &released, increment);
  cx_op *op = connect_on(s, cx_pipe(cx_ref(work), host_plus(1)));
  CHECK_SENDS(s, work, 2);
  start_and_wait(op);
  CHECK_EQ(released, 0);
  cx_op_destroy(op);
  CHECK_EQ(released, 1);
}

TEST(owned_memory_goes_also_when_the_sender_is_unused_or_broken) {
  atomic_int released = 0;
  cx_unref(cx_owning(cx_just(), &released, increment));
  CHECK_REFUSED(NULL, cx_owning(NULL, &released, increment), CX_ERR_INVALID, "NULL");
  CHECK_REFUSED(NULL, cx_owning(cx_then(NULL, NULL), &released, increment), CX_ERR_INVALID, "NULL");
  CHECK_REFUSED(NULL, cx_owning(device_plus(1), &released, increment), CX_ERR_TYPE, "");
  CHECK_EQ(released, 4);
}

static cx_sender *use_fresh_memory(cx_call *call, void *user) {
  (void)user;
  int64_t *x = cx_alloc(cx_call_scheduler(call), 5000 * sizeof *x);
  CHECK(x);
  return cx_owning(cx_pipe(fill(x, 5000, 1), sum_of(x, 5000)), x, cx_free);
}

TEST_ON(memory_that_a_let_sender_owns_outlives_its_kernels, ON_ALL) {
  int64_t *total = device_array(s, 1);
  CHECK_RUN(s, cx_repeat_n(4, cx_pipe(cx_let_value(use_fresh_memory, NULL), add_incoming(total, 1))));
  CHECK_EQ(fetch(s, total), 4 * 5000);
}

static cx_sender *probe_and_add_one(cx_call *call, void *seen) {
  probe_call(call, seen);
  return device_plus(1);
}

TEST_ON(defer_is_called_once_at_connect_with_the_scheduler_and_no_values, ON_ALL) {
  probe seen = {0};
  int64_t result = 0;
  cx_sender *work = cx_pipe(just(1), cx_repeat_n(2, cx_pipe(cx_defer(probe_and_add_one, &seen), CX_INTO(&result))));
  CHECK_EQ(seen.calls, 0);
  cx_op *op = connect_on(s, work);
  CHECK_EQ(seen.calls, 1);
  CHECK(seen.scheduler == s);
  CHECK_EQ(seen.value_count, 0);
  start_and_wait(op);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_EQ(seen.calls, 1);
  CHECK_EQ(result, 2);
}

static cx_sender *use_scratch(cx_call *call, void *value) {
  int64_t *a = cx_call_temp(call, 1000 * sizeof *a), *b = cx_call_temp(call, 1000 * sizeof *b);
  CHECK(a && b && cx_call_temp(call, 0));
  return cx_pipe(fill(a, 1000, *(const int64_t *)value), fill(b, 1000, 1),
                 cx_when_all(sum_of(a, 1000), sum_of(b, 1000)));
}

TEST_ON(temp_memory_belongs_to_the_scheduler_and_to_one_use, ON_ALL) {
  int64_t two = 2, three = 3;
  CHECK_SENDS(s, cx_when_all(cx_defer(use_scratch, &two), cx_defer(use_scratch, &three)), 2000, 1000, 3000, 1000);
  CHECK_SENDS(s, cx_pipe(let_return(cx_let_value, cx_defer(use_scratch, &two)), device_plus(1)), 2001);
}

static cx_sender *want_too_much(cx_call *call, void *user) {
  (void)user;
  CHECK(!cx_call_temp(call, SIZE_MAX - 8));
  return forbidden();
}

static cx_status want_temp_at_run_time(cx_call *call, void *user) {
  (void)user;
  CHECK(!cx_call_temp(call, 8));
  return CX_OK;
}

TEST_ON(temp_fails_the_step_when_too_large_or_outside_defer, ON_ALL) {
  CHECK_REFUSED(s, cx_defer(want_too_much, NULL), CX_ERR_NO_MEMORY, "");
  CHECK_FAILS(s, cx_then(want_temp_at_run_time, NULL), CX_ERR_INVALID, "cx_defer");
}

static cx_sender *defer_again(cx_call *call, void *user) {
  (void)call;
  return user ? cx_defer(defer_again, user) : NULL;
}

TEST_ON(defer_that_returns_null_a_broken_sender_or_itself_is_refused, ON_ALL) {
  CHECK_REFUSED(s, cx_defer(defer_again, NULL), CX_ERR_INVALID, "NULL");
  CHECK_REFUSED(s, let_return(cx_defer, cx_then(NULL, NULL)), CX_ERR_INVALID, "NULL");
  CHECK_REFUSED(s, cx_defer(defer_again, s), CX_ERR_LIMIT, "");
}

static void append_one(void *digits) { *(int *)digits = *(int *)digits * 10 + 1; }
static void append_two(void *digits) { *(int *)digits = *(int *)digits * 10 + 2; }

TEST(nested_owners_are_destroyed_from_the_inside_out) {
  int digits = 0;
  CHECK_SENDS(NULL, cx_owning(cx_group(cx_owning(just(5), &digits, append_one)), &digits, append_two), 5);
  CHECK_EQ(digits, 12);
}

static void restart_and_destroy(void *user) {
  doomed *d = user;
  CHECK_EQ(atomic_fetch_add(&d->calls, 1), 0);
  CHECK_EQ(cx_start(d->op), CX_OK);
  cx_op_destroy(d->op);
}

TEST(receiver_is_not_called_again_after_it_has_destroyed_its_operation) {
  doomed d = {.receiver = {.fn = restart_and_destroy, .user = &d}};
  d.op = connect_to(NULL, cx_just(), &d.receiver);
  CHECK_EQ(cx_start(d.op), CX_OK);
  CHECK_EQ(d.calls, 1);
}
