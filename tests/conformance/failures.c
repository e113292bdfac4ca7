/* cx_kernel_fail. tests/cuda/failures.c has assertions, which end the program unless the code is emitted. */
#include "failures_elsewhere.h"
#include "harness/kernels.h"

#include <stdio.h>
#include <string.h>

enum { N = 3000, EVERYWHERE = ON_ALL | ON_JIT | ON_CHECK };

/* A persistent kernel takes a block, a cluster and a grid for these. */
static const int64_t sizes[] = {40, 6000, 200000};

CX_SHARED(enum {RAN_OUT = 7};

          static inline int64_t take_one(int64_t stock, int64_t row) {
            if (stock == 0) cx_kernel_fail(RAN_OUT, "nothing left in row", row);
            return stock - 1;
          })

CX_FOR_KERNEL(take_each, (i), ((int64_t *, x)), { x[i] = take_one(x[i], i); })
CX_REDUCE_KERNEL(take_and_add, (i), ((int64_t *, x)), (int64_t, sum, CX_SUM), { sum += x[i] = take_one(x[i], i); })
CX_THEN_KERNEL(take_once, ((int64_t *, x), (int64_t, row), (int64_t *, left)),
               { *left = x[row] = take_one(x[row], row); })

/* x[0..n) is plenty, apart from `stock` at its end. */
static int64_t *stocked(cx_scheduler *s, int64_t n, int64_t stock) {
  int64_t *x = device_array(s, n);
  CHECK_RUN(s, fill(x, n, 1000));
  CHECK_RUN(s, cx_copy(x + n - 1, &stock, sizeof stock));
  return x;
}

static cx_sender *take(int64_t *x, int64_t n) { return CX_FOR(take_each, cx_range1(n), .x = x); }

/* Each sends what is left in some row or rows. */
enum { TAKERS = 3 };
static cx_sender *taker(int kind, int64_t *x, int64_t n) {
  if (kind == 0) return cx_pipe(take(x, n), device_load(x));
  if (kind == 1) return CX_REDUCE(take_and_add, cx_range1(n), .x = x);
  return CX_THEN(take_once, .x = x, .row = n - 1, .left = CX_OUT(int64_t));
}

static void check_message(const cx_error *err, const char *ending) {
  const size_t length = strlen(err->message);
  CHECK_STR(err->message + (length > strlen(ending) ? length - strlen(ending) : 0), ending);
}

/* Through cx_connect, which plans differently from the cx_run of CHECK_FAILS. Returns the number of host waits. */
static uint64_t check_runs_out(cx_scheduler *s, cx_sender *work, int64_t row) {
  cx_op *op = connect_on(s, work);
  const uint64_t before = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
  cx_error err = {0};
  CHECK_EQ(cx_start(op), CX_OK);
  CHECK_STATUS(cx_wait(op, &err), RAN_OUT, &err);
  cx_op_destroy(op);
  char ending[64];
  snprintf(ending, sizeof ending, "): nothing left in row %lld", (long long)row);
  check_message(&err, ending);
  return cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - before;
}

/* ---- What is reported ---- */

TEST_ON(failing_kernel_finishes_and_names_itself, EVERYWHERE) {
  int64_t *x = stocked(s, N, 0);
  CHECK_FAILS(s, cx_pipe(add_to(x, N, 0), cx_label("stock", take(x, N))), RAN_OUT, "stock: take_each (failures.c:");
  CHECK_SENDS(s, sum_of(x, N), 999 * (N - 1) - 1);
}

CX_FOR_KERNEL(fail_everywhere, (i), ((int64_t, first), (int64_t, step), (cx_status, code)), {
  cx_kernel_fail(i == 5 ? CX_ERR_LIMIT : code + (int)(i % 1000), i % 2 ? "odd" : "even", first + step * i);
})

static void check_least(cx_scheduler *s, int64_t n, int64_t first, int64_t step, cx_status code, const char *ending) {
  cx_error err = {0};
  CHECK_STATUS(cx_run(s, CX_FOR(fail_everywhere, cx_range1(n), .first = first, .step = step, .code = 100), &err), code,
               &err);
  check_message(&err, ending);
}

TEST_ON(least_number_is_reported_with_its_own_code_and_text, EVERYWHERE) {
  const int64_t many = test_is_on(ON_CUDA) ? 4000000 : 40000;
  check_least(s, many, 17, 1, 100, ": even 17");
  check_least(s, many, many - 9, -1, 1099, ": odd -8");
  check_least(s, 3, INT64_MIN + 2, -1, 102, ": even -9223372036854775808");
  check_least(s, 1, INT64_MAX, 0, 100, ": even 9223372036854775807");
  check_least(s, 4, 1, -(INT64_C(1) << 32), 103, ": odd -12884901887");
  check_least(s, many, 3, 0, CX_ERR_LIMIT, ": odd 3");
}

CX_FOR_KERNEL(fail_with_text, (i), ((cx_status, code), (const char *, text), (int64_t, length)),
              { cx_kernel_fail(code, text ? text + i * length : text, 4); })

TEST_ON(any_text_is_taken_and_a_tie_goes_to_the_same_one, EVERYWHERE) {
  char *text = pinned_bytes(s, 300);
  memcpy(text, "one\0two\0one", 12);
  cx_error first, second;
  CHECK_EQ(cx_run(s, CX_FOR(fail_with_text, cx_slice(0, 2), .code = 1, .text = text, .length = 4), &first), 1);
  CHECK_EQ(cx_run(s, CX_FOR(fail_with_text, cx_slice(1, 3), .code = 1, .text = text, .length = 4), &second), 1);
  CHECK_STR(first.message, second.message);
  CHECK_FAILS(s, CX_FOR(fail_with_text, cx_range1(1), .code = 1, .text = NULL, .length = 0), 1, "): 4");
  memset(text, 'a', 299);
  text[199] = 'z';
  CHECK_FAILS(s, CX_FOR(fail_with_text, cx_range1(1), .code = 1, .text = text, .length = 0), 1, "aaz 4");
}

TEST_ON(failure_without_an_errors_code_is_invalid, EVERYWHERE) {
  CHECK_FAILS(s, CX_FOR(fail_with_text, cx_range1(1), .code = CX_OK, .text = NULL, .length = 0), CX_ERR_INVALID,
              "CX_OK");
  CHECK_FAILS(s, CX_FOR(fail_with_text, cx_range1(1), .code = CX_STOPPED, .text = NULL, .length = 0), CX_ERR_INVALID,
              "CX_STOPPED");
}

/* ---- What does not run ---- */

TEST_ON(no_step_runs_after_a_failure_and_all_before_it_do, EVERYWHERE) {
  enum { COPIED = 1 << 17 };
  for (int k = 0; k < 2 * TAKERS; ++k) {
    int64_t *x = stocked(s, N, 0), *y = device_array(s, COPIED), *z = device_array(s, COPIED);
    int64_t before = -1, after = -1, sent = -1;
    cx_sender *work =
        cx_pipe(add_to(y, N, 1), cx_copy(&before, y, sizeof before), taker(k / 2, x, N), CX_INTO(&sent), device_emit(2),
                add_incoming(y, N), cx_copy(z, y, COPIED * sizeof *y), cx_copy(&after, y, sizeof after), forbidden());
    if (k % 2) CHECK_FAILS(s, work, RAN_OUT, "row 2999");
    else check_runs_out(s, work, N - 1);
    CHECK(before == 1 && after == -1 && sent == -1);
    CHECK_SENDS(s, cx_when_all(sum_of(y, N), device_load(z)), N, 0);
  }
}

TEST_ON(no_other_scheduler_or_library_goes_on_after_a_failure, EVERYWHERE) {
  int64_t *y = pinned_array(s, N);
  cx_scheduler *other = test_open(test_spec());
  check_runs_out(s, cx_pipe(take(stocked(s, N, 0), N), cx_continues_on(other), add_to(y, N, 1)), N - 1);
  check_runs_out(s, cx_pipe(take(stocked(s, N, 0), N), cx_enqueue(forbidden_call, NULL)), N - 1);
  CHECK_EQ(y[0], 0);
}

TEST_ON(kernel_that_does_not_fail_changes_nothing, EVERYWHERE) {
  int64_t *x = stocked(s, N, 1000);
  cx_sender *round = cx_pipe(taker(0, x, N), taker(1, x, N), taker(2, x, N));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(20, cx_ref(round)), round), 1000 - 63);
  CHECK_SENDS(s, cx_pipe(take(x, 0), sum_of(x, N)), (1000 - 42) * N - 21);
}

/* ---- Loops and branches ---- */

static bool host_drives(void) { return test_is_on(ON_SHUFFLE_STREAM | ON_CUDA_STREAM); }

/* OpenCL also waits after each batch of rounds. */
static void check_one_wait(uint64_t waits) { CHECK(waits <= 1 || test_is_on(ON_OPENCL)); }

TEST_ON(failure_ends_a_counted_loop_in_its_round_with_one_host_wait, EVERYWHERE) {
  for (size_t k = 0; k < TAKERS * COUNT_OF(sizes); ++k) {
    const int64_t n = sizes[k / TAKERS];
    int64_t *x = stocked(s, n, 9), *before = device_array(s, n), *after = device_array(s, n);
    cx_sender *round = cx_pipe(add_to(before, n, 1), taker((int)(k % TAKERS), x, n), add_to(after, n, 1));
    check_one_wait(check_runs_out(s, cx_pipe(cx_repeat_n(100, round), add_to(after, n, 50)), n - 1));
    CHECK_SENDS(s, cx_when_all(sum_of(before, n), sum_of(after, n)), 10 * n, 9 * n);
  }
}

TEST_ON(failure_in_the_last_step_of_any_round_ends_the_loop, EVERYWHERE) {
  for (int64_t stock = 0; stock < 60; stock += 59) {
    int64_t *x = stocked(s, N, stock), *after = device_array(s, 1);
    check_one_wait(check_runs_out(s, cx_pipe(cx_repeat_n(60, take(x, N)), add_to(after, 1, 1)), N - 1));
    CHECK(fetch(s, x) == 999 - stock && fetch(s, after) == 0);
  }
}

CX_THEN_KERNEL(take_while_any, ((int64_t *, x), (bool *, goes_on)), { *goes_on = (*x = take_one(*x, 0)) != 500; })

TEST_ON(failure_ends_a_tested_loop_in_its_test_or_its_body, EVERYWHERE) {
  for (int k = 0; k < 4; ++k) {
    int64_t *x = stocked(s, k ? N : 1, 5), *rounds = device_array(s, 1);
    cx_sender *few = cx_pipe(device_load(rounds), device_below(k == 3 ? 0 : 99)), *count = add_to(rounds, 1, 1);
    cx_sender *loop = k == 0   ? cx_repeat_while(CX_THEN(take_while_any, .x = x, .goes_on = CX_OUT(bool)), count)
                      : k == 1 ? cx_repeat_while(cx_pipe(take(x, N), cx_ref(few)), count)
                      : k == 2 ? cx_repeat_while(cx_ref(few), cx_pipe(count, take(x, N)))
                               : cx_repeat_until(cx_pipe(taker(1, x, N), count, cx_ref(few)));
    cx_unref(few);
    const uint64_t waits = check_runs_out(s, cx_pipe(loop, add_to(rounds, 1, 50)), k ? N - 1 : 0);
    if (!host_drives()) check_one_wait(waits);
    CHECK_EQ(fetch(s, rounds), k == 2 ? 6 : 5);
  }
}

TEST_ON(failure_leaves_nested_loops_and_branches, EVERYWHERE) {
  int64_t *x = stocked(s, N, 7), *counts = device_array(s, 5);
  cx_sender *early = cx_pipe(cx_iteration(), device_below(3));
  cx_sender *inner = cx_pipe(early, cx_if(cx_pipe(take(x, N), add_to(counts, 1, 1)), add_to(counts + 1, 1, 1)),
                             add_to(counts + 2, 1, 1));
  cx_sender *outer = cx_repeat_n(9, cx_pipe(cx_repeat_n(4, inner), add_to(counts + 3, 1, 1)));
  check_one_wait(check_runs_out(s, cx_pipe(outer, add_to(counts + 4, 1, 1)), N - 1));
  int64_t seen[5];
  CHECK_RUN(s, cx_copy(seen, counts, sizeof seen));
  CHECK(seen[0] == 7 && seen[1] == 2 && seen[2] == 9 && seen[3] == 2 && seen[4] == 0);
  cx_sender *choice = cx_if(take(stocked(s, N, 0), N), cx_pass());
  check_runs_out(s, cx_pipe(device_emit(0), device_below(1), choice, add_to(counts + 4, 1, 1)), N - 1);
  CHECK_EQ(fetch(s, counts + 4), 0);
}

TEST_ON(swapped_arrays_are_in_their_places_after_a_failure, EVERYWHERE) {
  int64_t *x = stocked(s, N, 3), *u = device_array(s, N), *v = device_array(s, N);
  cx_sender *round =
      cx_pipe(add_to(u, N, 1), cx_repeat_n(1, take(x, N)), cx_swap(u, v, N * sizeof *u), add_to(v, N, 10));
  check_runs_out(s, cx_repeat_n(50, round), N - 1);
  CHECK(fetch(s, u) == 12 && fetch(s, v) == 22);
}

CX_REDUCE_KERNEL(take_and_count, (i), ((int64_t *, x)), (int64_t, counts, CX_SUM, [2]), {
  x[i] = take_one(x[i], i);
  counts[i % 2] += 1;
})

TEST_ON(reduction_into_an_array_can_fail, EVERYWHERE) {
  int64_t *x = stocked(s, N, 2), *counts = device_array(s, 2), *after = device_array(s, 1);
  cx_sender *count = CX_REDUCE(take_and_count, cx_range1(N), .x = x, .counts = counts);
  check_one_wait(check_runs_out(s, cx_repeat_n(9, cx_pipe(count, add_to(after, 1, 1))), N - 1));
  CHECK(fetch(s, counts) == N / 2 && fetch(s, after) == 2);
}

CX_FOR_KERNEL(take_in_teams, (row), ((int64_t *, x)), {
  int64_t left = 0;
  CX_EACH_REDUCE(k, 100 * row, 100 * row + 100, left, CX_SUM) left += x[k] = take_one(x[k], k);
  if (left < 0) cx_kernel_fail(RAN_OUT, "nothing left in row", -row);
})

TEST_ON(any_lane_of_a_team_can_fail, EVERYWHERE) {
  for (int lanes = 8; lanes <= 128; lanes *= 16) {
    int64_t *x = stocked(s, N, 2), *after = device_array(s, 1);
    cx_sender *round = cx_pipe(CX_FOR(take_in_teams, cx_lanes(cx_range1(N / 100), lanes), .x = x), add_to(after, 1, 1));
    check_one_wait(check_runs_out(s, cx_repeat_n(9, cx_ref(round)), N - 1));
    check_runs_out(s, cx_pipe(fill(x, N, 0), round), 1 - N / 100);
    CHECK_EQ(fetch(s, after), 2);
  }
}

/* ---- Forks ---- */

TEST_ON(other_branches_finish_and_nothing_follows_the_fork, EVERYWHERE) {
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    const int64_t n = sizes[k];
    int64_t *x = stocked(s, n, 4), *y = device_array(s, n), *z = device_array(s, n), *counts = device_array(s, 4);
    cx_sender *inner = cx_when_all(cx_pipe(take(x, n), add_to(counts, 1, 1)), add_to(counts + 1, 1, 1));
    cx_sender *fork = cx_when_all(cx_pipe(inner, add_to(counts + 2, 1, 1)),
                                  cx_pipe(add_to(y, n, 1), mirror(z, y, n), add_to(z, n, 1), mirror(y, z, n)));
    check_one_wait(check_runs_out(s, cx_repeat_n(9, cx_pipe(fork, add_to(counts + 3, 1, 1))), n - 1));
    int64_t seen[4];
    CHECK_RUN(s, cx_copy(seen, counts, sizeof seen));
    CHECK(seen[0] == 4 && seen[1] == 5 && seen[2] == 4 && seen[3] == 4);
    CHECK_SENDS(s, sum_of(y, n), 10 * n);
  }
}

TEST_ON(branches_of_run_once_kernels_are_not_joined_across_a_failure, EVERYWHERE) {
  int64_t *x = stocked(s, 1, 0), *y = stocked(s, 1, 5);
  check_runs_out(s, cx_when_all(taker(2, x, 1), taker(2, y, 1)), 0);
  CHECK_EQ(fetch(s, y), 4);
}

TEST_ON(failure_stops_a_loop_beside_it, EVERYWHERE) {
  int64_t *x = stocked(s, N, 20), *y = device_array(s, 1);
  check_runs_out(s, cx_when_all(cx_repeat_n(99, take(x, N)), cx_repeat_n(INT64_MAX, add_to(y, 1, 1))), N - 1);
  check_runs_out(s, cx_when_any(take(stocked(s, N, 0), N), cx_delay(AN_HOUR)), N - 1);
}

/* ---- Going on ---- */

TEST_ON(operation_starts_afresh_after_a_failure, EVERYWHERE) {
  for (int loops = 0; loops < 2; ++loops) {
    int64_t *x = pinned_array(s, N), total = -1;
    cx_sender *work = cx_pipe(loops ? cx_repeat_n(1, take(x, N)) : take(x, N), sum_of(x, N), CX_INTO(&total));
    cx_op *op = connect_on(s, work);
    for (int start = 0; start < 6; ++start) {
      const bool fails = start % 3 != 2;
      for (int k = 0; k < N; ++k) x[k] = fails && k == start ? 0 : start + 2;
      cx_error err = {0};
      CHECK_EQ(cx_start(op), CX_OK);
      CHECK_STATUS(cx_wait(op, &err), fails ? RAN_OUT : CX_OK, &err);
      if (fails) check_message(&err, (char[]){' ', (char)('0' + start), 0});
      CHECK_EQ(total, start < 2 ? -1 : start < 5 ? 3 * N : 6 * N);
    }
    cx_op_destroy(op);
  }
}

TEST_ON(handlers_see_a_failure_and_recover, EVERYWHERE) {
  int64_t *x = stocked(s, N, 2), *y = device_array(s, 1);
  probe seen = {0};
  cx_sender *round = cx_pipe(take(x, N), add_to(y, 1, 1), cx_upon_error(probe_call, &seen), add_to(y, 1, 10));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(5, round), device_load(y)), 54);
  CHECK(seen.calls == 1 && seen.error.code == RAN_OUT);
  x = stocked(s, N, 0);
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(5, take(x, N)), let_return(cx_let_error, cx_pipe(take(x, N), device_load(x)))),
              998);
  check_runs_out(s, cx_pipe(take(stocked(s, N, 0), N), cx_finally(fill(y, 1, 3))), N - 1);
  CHECK_EQ(fetch(s, y), 3);
}

/* ---- Functions ---- */

CX_COMPARATOR(by_stock, (int64_t, a, b), (), { return take_one(a, 8) < take_one(b, 8); })

TEST_ON(comparator_fails_its_algorithm, EVERYWHERE) {
  for (int64_t n = 5; n < 10 * N; n *= 70) CHECK_FAILS(s, CX_SORT(stocked(s, n, 0), n, by_stock), RAN_OUT, "row 8");
}

CX_REDUCER(small_sum, (int64_t, a, b), (0), {
  if (a + b >= 3000) cx_kernel_fail(RAN_OUT, "the sum reached", a + b);
  return a + b;
})
CX_REDUCE_KERNEL(count_rows, (i), (), (int64_t, rows, small_sum), { ++rows; })

static bool runs_emitted_code(void) { return test_is_on(ON_GPU | ON_JIT | ON_CHECK); }

TEST_ON(reducer_fails_its_step_or_is_refused, EVERYWHERE) {
  cx_sender *work = CX_REDUCE(count_rows, cx_range1(N));
  if (runs_emitted_code()) CHECK_REFUSED(s, work, CX_ERR_COMPILE, "a reducer cannot");
  else CHECK_FAILS(s, cx_pipe(work, forbidden()), RAN_OUT, "the sum reached 3000");
}

CX_FOR_KERNEL(take_unseen, (i), ((int64_t *, x)), { x[i] = take_one_elsewhere(x[i], i); })

TEST_ON(function_in_another_file_fails_the_step_and_nothing_is_fused_with_it, ON_CPU | ON_SHUFFLE) {
  enum { LONG = 100000 };
  int64_t *x = stocked(s, LONG, 3), *y = device_array(s, LONG);
  cx_sender *loop = cx_repeat_n(40, cx_pipe(CX_FOR(take_unseen, cx_range1(LONG), .x = x), add_to(y, LONG, 1)));
  if (runs_emitted_code()) {
    CHECK_REFUSED(s, loop, CX_ERR_COMPILE, "take_one_elsewhere");
    return;
  }
  CHECK_FAILS(s, loop, FIRST_ERROR, "none elsewhere in row 99999");
  CHECK_SENDS(s, sum_of(y, LONG), 3 * LONG);
}

static cx_status fail_on_the_host(cx_call *call, void *unused) {
  (void)call;
  (void)unused;
  return take_one(0, 1) == -1 ? CX_OK : SECOND_ERROR;
}

TEST_ON(call_outside_a_kernel_fails_no_step, ON_SERIAL) {
  int64_t *x = stocked(s, N, 9);
  CHECK_RUN(s, cx_pipe(take(x, N), cx_then(fail_on_the_host, NULL), take(x, N)));
}
