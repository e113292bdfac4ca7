/* Huge pipelines need no deep stack, and those past a limit are refused. */
#include "harness/kernels.h"

#include <string.h>

/* A million where that is quick. Elsewhere, still enough to overflow a stack at a few hundred bytes a level. */
static int huge(void) {
  const bool full = test_is_on(ON_SERIAL) || strcmp(test_spec(), "threads") == 0;
  if (TEST_SANITIZED) return full ? 50000 : 2000;
  return full ? 1000000 : 20000;
}

static void complete_at_once(cx_call *call, void *count) { cx_complete(call, count_call(call, count)); }

TEST_ON(million_inline_rounds_need_no_deep_stack, ON_ALL) {
  atomic_int rounds = 0;
  CHECK_RUN(s, cx_repeat_n(huge(), counting(&rounds)));
  CHECK_RUN(s, cx_repeat_n(huge(), cx_async(complete_at_once, &rounds)));
  CHECK_RUN(s, cx_repeat_while(cx_pipe(cx_iteration(), host_below(huge())), cx_when_all(counting(&rounds), cx_pass())));
  CHECK_EQ(rounds, 3 * huge());
}

TEST_ON(pipe_of_a_million_steps_needs_no_deep_stack, ON_ALL) {
  const size_t count = (size_t)huge();
  cx_sender **steps = host_bytes(count * sizeof *steps);
  for (size_t k = 0; k < count; ++k) steps[k] = host_plus(1);
  cx_sender *chain = cx_pipe_n(steps, count);
  CHECK_STOPS(s, cx_pipe(cx_just_stopped(), cx_ref(chain)));
  CHECK_SENDS(s, cx_pipe(just(0), chain), huge());
}

/* Were either way quadratic, it would not end in time. */
TEST_ON(million_step_pipe_may_be_built_one_step_at_a_time, ON_SERIAL) {
  cx_sender *appended = just(0), *prepended = cx_pass();
  for (int k = 0; k < huge(); ++k) appended = cx_pipe(appended, host_plus(1));
  CHECK_SENDS(s, appended, huge());
  for (int k = 0; k < huge(); ++k) prepended = cx_pipe(host_plus(1), prepended);
  CHECK_SENDS(s, cx_pipe(just(0), prepended), huge());
}

TEST_ON(pipe_of_thousands_of_kernels_runs, ON_ALL) {
  const int count = test_is_on(ON_GPU) ? 300 : 3000;
  int64_t *x = device_array(s, 4);
  cx_sender *work = cx_pass();
  for (int k = 0; k < count; ++k) work = cx_pipe(work, add_to(x, 1 + k % 2, 1));
  CHECK_SENDS(s, cx_pipe(work, sum_of(x, 4)), count + count / 2);
}

/* The loop keeps its fork out of any segment here. */
TEST_ON(long_pipe_may_end_in_work_that_the_host_must_drive, ON_SERIAL | ON_SHUFFLE_STREAM) {
  int64_t *x = device_array(s, 1);
  cx_sender *work = cx_pass();
  for (int k = 0; k < huge() / 5; ++k) work = cx_pipe(work, just(k));
  CHECK_RUN(s, cx_pipe(work, cx_when_all(cx_repeat_n(2, add_to(x, 1, 1)), cx_pass())));
  CHECK_EQ(fetch(s, x), 2);
}

static cx_sender *count_down(cx_call *call, void *nested) {
  const int64_t left = CX_GET(call, 0, int64_t);
  if (left == 0) return just(0);
  cx_sender *rest = cx_pipe(just(left - 1), cx_let_value(count_down, nested));
  return *(const bool *)nested ? cx_pipe(rest, host_plus(1)) : rest;
}

TEST_ON(million_tail_recursive_lets_need_no_deep_stack, ON_ALL) {
  bool nested = false;
  CHECK_SENDS(s, cx_pipe(just(huge()), cx_let_value(count_down, &nested)), 0);
}

TEST_ON(million_nested_lets_need_no_deep_stack, ON_ALL) {
  bool nested = true;
  CHECK_SENDS(s, cx_pipe(just(huge()), cx_let_value(count_down, &nested)), huge());
}

static cx_sender *count_down_in_a_branch(cx_call *call, void *user) {
  (void)call;
  cx_sender *again = cx_pipe(host_plus(-1), cx_let_value(count_down_in_a_branch, user));
  return cx_pipe(
      cx_when_all(cx_forward(), cx_pipe(host_plus(-1), host_below(0), cx_if(just_bool(false), just_bool(true)))),
      cx_if(again, host_plus(7)));
}

TEST_ON(tail_call_may_stand_in_a_branch, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(just(1000), cx_let_value(count_down_in_a_branch, NULL)), 7);
}

typedef struct descent {
  int left;
  gate bottom;
} descent;

static cx_sender *descend_through_joins(cx_call *call, void *user) {
  (void)call;
  descent *d = user;
  if (--d->left == 0) return until_stopped(&d->bottom, CX_STOPPED);
  return cx_when_all(cx_let_value(descend_through_joins, d), cx_pass());
}

TEST_ON(stop_reaches_the_bottom_of_deeply_nested_lets_and_joins, ON_SERIAL) {
  descent d = {.left = huge() / 5};
  cx_stop_source *source = new_stop_source();
  cx_op *op = start_on(s, cx_stoppable(source, cx_let_value(descend_through_joins, &d)));
  await_count(&d.bottom.entered, 1);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
}

enum { NESTING_KINDS = 7 };

static cx_sender *nested(cx_scheduler *s, int kind, int depth, cx_sender *work) {
  for (int level = 0; level < depth; ++level) {
    switch (kind) {
    case 0: work = cx_group(work); break;
    case 1: work = cx_when_all(work, cx_pass()); break;
    case 2: work = cx_when_any(work); break;
    case 3: work = cx_repeat_n(1, work); break;
    case 4: work = cx_finally(work); break;
    case 5: work = cx_on(s, work); break;
    default: work = cx_split(work);
    }
  }
  return work;
}

TEST_ON(nesting_works_up_to_its_limit, ON_ALL) {
  int64_t *cell = pinned_array(s, 1);
  for (int kind = 0; kind < NESTING_KINDS; ++kind) {
    CHECK_RUN(s, nested(s, kind, 990, tick(cell)));
    CHECK_EQ(*cell, kind + 1);
  }
}

TEST_ON(nesting_past_its_limit_is_refused, ON_SERIAL) {
  for (int kind = 0; kind < NESTING_KINDS; ++kind) {
    CHECK_REFUSED(s, nested(s, kind, 1001, forbidden()), CX_ERR_LIMIT, "000");
    CHECK_REFUSED(s, nested(s, kind, huge() / 5, forbidden()), CX_ERR_LIMIT, "000");
  }
}

TEST(sender_that_doubles_itself_60_times_is_refused) {
  cx_sender *chain = forbidden(), *tree = forbidden(), *empty = cx_pass();
  for (int k = 0; k < 60; ++k) {
    chain = cx_pipe(cx_ref(chain), chain);
    tree = cx_when_all(cx_ref(tree), tree);
    empty = cx_pipe(cx_ref(empty), empty);
  }
  CHECK_REFUSED(NULL, chain, CX_ERR_LIMIT, "steps");
  CHECK_REFUSED(NULL, tree, CX_ERR_LIMIT, "steps");
  CHECK_REFUSED(NULL, empty, CX_ERR_LIMIT, "steps");
}

TEST(split_that_doubles_itself_60_times_runs_each_body_once) {
  atomic_int runs = 0;
  cx_sender *shared = cx_just();
  for (int k = 0; k < 60; ++k) shared = cx_split(cx_pipe(cx_when_all(cx_ref(shared), shared), counting(&runs)));
  CHECK_SENDS_NOTHING(NULL, shared);
  CHECK_EQ(runs, 60);
}

static cx_status put_bytes(cx_call *call, void *count) {
  for (int k = 0; k < *(const int *)count; ++k) CX_PUT(call, char, 1);
  return CX_OK;
}

TEST(list_of_values_has_a_limit) {
  int count = 1 << 20;
  probe seen = {0};
  CHECK_SENDS_NOTHING(NULL, cx_pipe(cx_then(put_bytes, &count), probing(&seen)));
  CHECK_EQ(seen.value_count, count);
  ++count;
  CHECK_FAILS(NULL, cx_then(put_bytes, &count), CX_ERR_LIMIT, "values");

  cx_sender *sources[] = {just(1), host_emit(1)};
  for (size_t n = 0; n < COUNT_OF(sources); ++n) {
    cx_sender *work = sources[n];
    for (int k = 0; k < 60; ++k) work = cx_pipe(work, cx_when_all(cx_forward(), cx_forward()));
    CHECK_FAILS(NULL, work, CX_ERR_LIMIT, "values");
  }
}

CX_SHARED(typedef struct { char bytes[32769]; } too_large;)

CX_THEN_KERNEL(make_too_large, ((too_large *, out)), { out->bytes[0] = 1; })

static cx_status put_too_large(cx_call *call, void *value) {
  CX_PUT(call, too_large, *(const too_large *)value);
  return CX_OK;
}

TEST_ON(value_over_32_kib_is_refused, ON_ALL) {
  too_large *value = host_bytes(sizeof *value);
  CHECK_REFUSED(s, CX_JUST(too_large, *value), CX_ERR_LIMIT, "32");
  CHECK_REFUSED(s, CX_THEN(make_too_large, .out = CX_OUT(too_large)), CX_ERR_LIMIT, "32");
  CHECK_FAILS(s, cx_pipe(cx_then(put_too_large, value), forbidden()), CX_ERR_LIMIT, "32");
}

TEST_ON(position_of_an_input_has_a_limit, ON_ALL) {
  CHECK_REFUSED(s, cx_pipe(host_emit(1), device_load(CX_IN(65536, int64_t))), CX_ERR_LIMIT, "CX_IN");
  CHECK_REFUSED(s, cx_pipe(host_emit(1), device_load(CX_IN(SIZE_MAX, int64_t))), CX_ERR_LIMIT, "CX_IN");
  CHECK_FAILS(s, cx_pipe(host_emit(1), device_load(CX_IN(65535, int64_t))), CX_ERR_TYPE, "plus_kernel");
}
