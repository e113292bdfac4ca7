/* A device has its own copy of each static object. Comparing that with a pointer of the host's is right, or an error.
 */
#include "language/case.h"

CX_SHARED(
    typedef struct { double stiffness; } material; typedef struct { const char *name; } label;
    typedef struct { const void *to; } handle; static const material steel = {200};
    static const label first = {"first"}; static const double weights[2] = {1, 2}; static double tuned[2] = {1, 2};
    static inline double half(double x) { return x / 2; } static inline int is_steel(handle h) {
      return h.to == &steel;
    })

CX_SHARED(static const int placed __attribute__((section(".data.placed"))) = 1; const int tentative;)

static double unrelated[2];

#define WITH_HANDLE(name, target, ...)                                                    \
  CX_THEN_KERNEL(name##_kernel, ((shown_values *, shown), (handle, h)), __VA_ARGS__)      \
  static cx_sender *name##_step(shown_values *shown) {                                    \
    return CX_THEN(name##_kernel, .shown = shown, .h = (handle){(const void *)(target)}); \
  }

#define APART(name, target, ...)         \
  WITH_HANDLE(name, target, __VA_ARGS__) \
  COMPARE(name, name##_step, 0)

#define MEETING(name, specs, target, quoted, ...) \
  WITH_HANDLE(name, target, __VA_ARGS__)          \
  TEST_ON(name, specs) { check_fails(s, name##_step, quoted " is an address of the host's"); }

APART(allocated_memory_is_no_constant, shown, { SHOW(is_steel(h), weights != h.to, h.to == &first); })
APART(a_null_pointer_is_no_constant_or_function, NULL, { SHOW(is_steel(h), (double (*)(double))h.to == half); })
APART(a_variable_of_the_hosts_is_no_constant, unrelated, { SHOW(is_steel(h)); })
APART(a_local_is_no_copy, &steel, {
  const material own = {shown->count};
  SHOW(h.to == (shown->count < 0 ? &steel : &own));
})

MEETING(the_hosts_address_of_a_constant_fails_the_step, ON_GENERATED_CODE, &steel, "`h.to` and `&steel`",
        { SHOW(is_steel(h)); })
MEETING(so_does_that_of_a_constant_which_holds_a_pointer, ON_GENERATED_CODE, &first, "`&first` and `h.to`",
        { SHOW(&first != h.to); })
MEETING(so_does_that_of_a_constant_in_a_section_of_its_own, ON_GENERATED_CODE, &placed, "`h.to` and `&placed`",
        { SHOW(h.to == &placed); })
MEETING(so_does_that_of_a_common_constant, ON_GENERATED_CODE, &tentative, "`h.to` and `&tentative`",
        { SHOW(h.to == &tentative); })
MEETING(so_does_a_distance_from_a_tables_end, ON_GENERATED_CODE, weights + 2, "`(const double *)h.to` and `weights`",
        { SHOW((const double *)h.to - weights); })
MEETING(so_does_the_hosts_address_of_a_function, ON_GENERATED_CODE, half, "and `half`",
        { SHOW((double (*)(double))h.to == half); })
MEETING(so_does_the_hosts_address_of_a_variable, ON_CUDA_STREAM | ON_OPENCL, tuned, "`h.to` and `tuned`",
        { SHOW(h.to == tuned); })

CX_REDUCER(stiffer, (int, a, b), (0), { return is_steel((handle){NULL}) ? a : a + b; })
CX_REDUCE_KERNEL(count_in_a_reduction, (i), ((handle, h)), (int, count, stiffer), { count += is_steel(h) + 1; })

TEST_ON(a_helper_that_a_reducer_shares_is_guarded_in_the_body, ON_GPU) {
  cx_error err = {0};
  int count = 0;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(count_in_a_reduction, cx_range1(5000), .h = {unrelated}), CX_INTO(&count)));
  CHECK_EQ(count, 5000);
  CHECK_STATUS(cx_run(s, CX_REDUCE(count_in_a_reduction, cx_range1(5000), .h = {&steel}), &err), CX_ERR_DEVICE, &err);
  CHECK_CONTAINS(err.message, "is an address of the host's");
}

/* A reducer cannot report a pointer that it has no function for, so it may call only those that it made itself. */
CX_SHARED(
    typedef struct { int (*join)(int, int); } rule; static inline int plus(int a, int b) { return a + b; })
CX_REDUCER(by_own_rule, (int, a, b), (0), {
  const rule rules[] = {{a < 0 ? NULL : plus}};
  return rules[0].join(a, b);
})
CX_REDUCER(by_stored_rule, (rule, a, b), ({plus}), { return a.join(1, 1) ? a : b; })
CX_REDUCER(by_number, (long, a, b), (0), { return ((int (*)(int, int))b)(1, 1) + a; })
CX_REDUCER(by_union, (long, a, b), (0), {
  const union {
    long number;
    rule r;
  } both = {b};
  return both.r.join(1, 1) + a;
})

#define WITH_REDUCER(type, reducer, ...) CX_REDUCE_KERNEL(with_##reducer, (i), (), (type, total, reducer), __VA_ARGS__)
WITH_REDUCER(int, by_own_rule, { total += 2; })
WITH_REDUCER(rule, by_stored_rule, {})
WITH_REDUCER(long, by_number, { total = (long)plus; })
WITH_REDUCER(long, by_union, { total = (long)plus; })

TEST_ON(a_reducer_calls_a_pointer_in_its_own_struct, ON_GENERATED_CODE) {
  int total = 0;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(with_by_own_rule, cx_range1(5000)), CX_INTO(&total)));
  CHECK_EQ(total, 10000);
}

TEST_ON(a_reducer_calls_no_pointer_that_it_is_given, ON_GENERATED_CODE) {
  cx_sender *const steps[] = {CX_REDUCE(with_by_stored_rule, cx_range1(1)), CX_REDUCE(with_by_number, cx_range1(1)),
                              CX_REDUCE(with_by_union, cx_range1(1))};
  for (size_t k = 0; k < sizeof steps / sizeof *steps; ++k) {
    cx_error err = {0};
    CHECK_STATUS(cx_run(s, steps[k], &err), CX_ERR_COMPILE, &err);
    CHECK_CONTAINS(err.message, "a reducer cannot");
  }
}

/* ---- In a team, where only one lane may see it ---- */

CX_SHARED(enum {TEAMS = 8, ROUNDS = 256};)

CX_FOR_KERNEL(count_steel, (i), ((const handle *, all), (int *, counts)), {
  int count = is_steel(all[i]);
  CX_EACH_REDUCE(k, 0, ROUNDS, count, CX_SUM) count += 1 + is_steel(all[ROUNDS * i + k]);
  counts[i] = count;
})

TEST_ON(one_lane_that_meets_the_hosts_address_fails_its_team, ON_GENERATED_CODE) {
  static handle host[TEAMS * ROUNDS];
  handle *all = cx_alloc(s, sizeof host);
  int *counts = cx_alloc(s, TEAMS * sizeof *counts), last = 0;
  CHECK(all && counts);
  test_defer(cx_free, all);
  test_defer(cx_free, counts);
  for (int at = 0; at < 2; ++at) {
    for (int k = 0; k < TEAMS * ROUNDS; ++k) host[k].to = at && k == 3 * ROUNDS + 77 ? (void *)&steel : all + k;
    cx_error err = {0};
    const cx_status status =
        cx_run(s,
               cx_pipe(cx_copy(all, host, sizeof host),
                       CX_FOR(count_steel, cx_lanes(cx_range1(TEAMS), 64), .all = all, .counts = counts),
                       cx_copy(&last, counts + TEAMS - 1, sizeof last)),
               &err);
    CHECK_STATUS(status, at ? CX_ERR_DEVICE : CX_OK, &err);
    CHECK_EQ(last, ROUNDS);
  }
}

/* ---- A whole argument, which only on a CPU can be a static object ---- */

enum { COMPARE_LINE = __LINE__ + 1 };
CX_THEN_KERNEL(compare_argument, ((shown_values *, shown), (const void *, given)), { SHOW(given == weights); })
static cx_sender *pass_address(shown_values *shown) {
  return CX_THEN(compare_argument, .shown = shown, .given = shown);
}

TEST_ON(an_argument_that_may_be_the_hosts_table_is_refused_on_a_cpu, ON_JIT) {
  check_is_refused(s, pass_address,
                   REFUSAL(COMPARE_LINE, ("`given`", "`weights` points into a device's copy", "an index")));
}

CX_THEN_KERNEL(compare_writable, ((shown_values *, shown)), {
  const void *seen = shown;
  SHOW(seen == weights);
  SHOW(weights != seen);
})
static cx_sender *pass_writable(shown_values *shown) { return CX_THEN(compare_writable, .shown = shown); }

TEST_ON(an_argument_that_allows_writing_is_never_a_constant, ON_JIT) { check_same_values(s, pass_writable, 0); }

TEST_ON(an_argument_is_never_a_table_on_a_gpu, ON_CUDA_STREAM | ON_OPENCL) { check_same_values(s, pass_address, 0); }
