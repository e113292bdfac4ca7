/* Parameters and bodies of kernels. */
#include "harness/kernels.h"

#include <string.h>

#define TWICE(v) (2 * (v))

/* clang-format off */
CX_SHARED(
  typedef struct { char tag; double scale; int16_t offsets[3]; } recipe;
  typedef struct { int64_t *data; int64_t stride; } view;
  enum { BONUS = 1000 };
  static inline int64_t cook(recipe r, int64_t i) { return r.tag + (int64_t)(r.scale * (double)i) + r.offsets[i % 3]; }
)
CX_SHARED(static inline int64_t garnish(recipe r, int64_t i) { return TWICE(cook(r, i)) + BONUS; })

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): both sides must agree on that padding */
CX_THEN_KERNEL(many,
               ((int8_t, a), (double, b), (uint8_t, c), (int16_t, d), (float, e), (uint16_t, f), (int32_t, g),
                (bool, h), (uint32_t, i), (int64_t, j), (char, k), (uint64_t, l), (size_t, m), (int, n), (long, o),
                (short, p), (long long, q), (unsigned, r), (float, t), (signed char, u), (double, v), (int, w),
                (int, x), (double *, out)), {
  const double all[] = {(double)a, b, (double)c, (double)d, (double)e, (double)f, (double)g, (double)h, (double)i,
                        (double)j, (double)k, (double)l, (double)m, (double)n, (double)o, (double)p, (double)q,
                        (double)r, (double)t, (double)u, v, (double)w, (double)x};
  for (int at = 0; at < 23; ++at) out[at] = all[at];
})
/* clang-format on */

TEST_ON(kernel_takes_24_parameters_of_mixed_sizes, ON_ALL) {
  static const double wanted[] = {-1, 2.5, 203, -4,  5.5, 60006, -7,   1,   4e9, -1e12, 11, 12,
                                  13, -14, 15,  -16, 17,  18,    19.5, -20, 21,  22,    23};
  double *out = pinned_bytes(s, sizeof wanted);
  CHECK_RUN(s, CX_THEN(many, .out = out, .x = 23, .a = -1, .b = 2.5, .c = 203, .d = -4, .e = 5.5F, .f = 60006, .g = -7,
                       .h = true, .i = 4000000000U, .j = -1000000000000, .k = 11, .l = 12, .m = 13, .n = -14, .o = 15,
                       .p = -16, .q = 17, .r = 18, .t = 19.5F, .u = -20, .v = 21, .w = 22));
  for (size_t k = 0; k < COUNT_OF(wanted); ++k) CHECK_EQ(out[k], wanted[k]);
}

CX_FOR_KERNEL(idle_for, (i), (), {})
CX_THEN_KERNEL(idle_then, (), {})
CX_REDUCE_KERNEL(index_sum, (i), (), (int64_t, sum, CX_SUM), { sum += i; })

TEST_ON(kernels_may_have_no_parameters, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(just(1), CX_FOR(idle_for, cx_range1(10))), 1);
  CHECK_SENDS_NOTHING(s, cx_pipe(just(1), CX_THEN(idle_then)));
  CHECK_SENDS(s, CX_REDUCE(index_sum, cx_range1(10)), 45);
}

CX_FOR_KERNEL(serve, (i), ((view, to), (recipe, how)), { to.data[i * to.stride] = garnish(how, i); })

TEST_ON(kernels_take_structs_and_use_shared_code_and_macros, ON_ALL) {
  int64_t *x = pinned_array(s, 200);
  const recipe original = {3, 1.5, {10, -20, 30}};
  recipe how = original;
  cx_sender *work = CX_FOR(serve, cx_range1(100), .to = {x, 2}, .how = how);
  memset(&how, 0, sizeof how); /* it was copied */
  CHECK_RUN(s, work);
  for (int64_t i = 0; i < 200; ++i) CHECK_EQ(x[i], i % 2 ? 0 : garnish(original, i / 2));
}

CX_FOR_KERNEL(skip_thirds, (i), ((int64_t *, x)), {
  if (i % 3 == 0) return;
  x[i] += 1;
})

CX_REDUCE_KERNEL(count_and_leave, (i), ((const int64_t *, x)), ((int64_t, seen, CX_SUM), (int64_t, kept, CX_SUM)), {
  seen += 1;
  if (x[i] == 0) return;
  kept += x[i];
})

CX_THEN_KERNEL(leave_early, ((int64_t *, out)), {
  *out = 1;
  if (*out) return;
  *out = 2;
})

TEST_ON(return_ends_one_iteration, ON_ALL) {
  int64_t *x = device_array(s, 3000);
  const cx_range range = cx_range1(3000);
  CHECK_SENDS(s, cx_pipe(CX_FOR(skip_thirds, range, .x = x), CX_REDUCE(count_and_leave, range, .x = x)), 3000, 2000);
  CHECK_SENDS(s, cx_pipe(CX_FOR(skip_thirds, range, .x = x), add_to(x, 3000, 1), sum_of(x, 3000)), 7000);
  CHECK_SENDS(s, cx_pipe(CX_THEN(leave_early, .out = CX_OUT(int64_t)), device_plus(10)), 11);
}

CX_FOR_KERNEL(use_locals, (i), ((int64_t *restrict, x), (const int64_t *, nothing)), {
  int64_t table[8];
  for (int k = 0; k < 8; ++k) table[k] = i * k;
  const bool odd = i % 2 != 0;
  x[i] = odd && nothing == NULL ? table[i % 8] : 0;
})

TEST_ON(each_iteration_has_its_own_locals, ON_ALL) {
  int64_t *x = pinned_array(s, 500);
  CHECK_RUN(s, CX_FOR(use_locals, cx_range1(500), .x = x, .nothing = NULL));
  for (int64_t i = 0; i < 500; ++i) CHECK_EQ(x[i], i % 2 * i * (i % 8));
}

TEST_ON(kernel_sees_all_of_the_kernel_before_it, ON_ALL) {
  enum { N = 40000 };
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  cx_sender *round = cx_pipe(add_to(x, N, 1), mirror(y, x, N), add_to(y, N, 2), mirror(x, y, N));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(5, round), sum_of(x, N)), 15 * N);
}

/* cells: a count, a minimum and a maximum. The old values of the count are all different, so each ticket is hit once.
 */
#define ATOMIC_TEST(name, type, least)                                                                 \
  CX_FOR_KERNEL(contend_##name, (i), ((type *, cells), (int64_t *, tickets)), {                        \
    tickets[(int64_t)cx_atomic_add(&cells[0], 1)] += 1;                                                \
    cx_atomic_min(&cells[1], (type)((least) + (type)i));                                               \
    cx_atomic_max(cells + 2, (type)((least) + (type)i));                                               \
  })                                                                                                   \
  CX_THEN_KERNEL(swap_##name, ((type *, cells)), {                                                     \
    cells[0] = cx_atomic_min(&cells[1], (type)((least)-1)) - cx_atomic_max(&cells[2], (type)(least));  \
  })                                                                                                   \
  TEST_ON(atomics_on_##name##_return_the_old_value, ON_ALL) {                                          \
    enum { N = 20000 };                                                                                \
    type host[3] = {0, (least) + 9, (least) + 9};                                                      \
    type *cells = device_bytes(s, sizeof host);                                                        \
    int64_t *tickets = device_array(s, N + 1);                                                         \
    cx_sender *contend = CX_FOR(contend_##name, cx_range1(N), .cells = cells, .tickets = tickets);     \
    CHECK_SENDS(s,                                                                                     \
                cx_pipe(cx_copy(cells, host, sizeof host), contend, cx_copy(host, cells, sizeof host), \
                        CX_REDUCE(count_and_leave, cx_range1(N), .x = tickets)),                       \
                N, N);                                                                                 \
    CHECK_EQ(host[0], N);                                                                              \
    CHECK_EQ(host[1], least);                                                                          \
    CHECK_EQ(host[2], (least) + N - 1);                                                                \
    CHECK_RUN(s, cx_pipe(CX_THEN(swap_##name, .cells = cells), cx_copy(host, cells, sizeof host)));    \
    CHECK_EQ(host[0], (type)(1 - N));                                                                  \
    CHECK_EQ(host[1], (least)-1);                                                                      \
  }

/* Each range crosses the value at which signed and unsigned comparison differ. */
ATOMIC_TEST(int32, int32_t, -100)
ATOMIC_TEST(uint32, uint32_t, UINT32_C(0x7fffff00))
ATOMIC_TEST(int64, int64_t, INT64_C(-100))
ATOMIC_TEST(uint64, uint64_t, UINT64_C(0x7fffffffffffff00))
ATOMIC_TEST(long_long, long long, -100LL)
ATOMIC_TEST(unsigned_long_long, unsigned long long, 0x7fffffffffffff00ULL)
ATOMIC_TEST(float, float, -100.5F)
ATOMIC_TEST(double, double, -100.5)

TEST_ON(left_out_argument_is_refused_and_named, ON_ALL) {
  int64_t *x = device_array(s, 1);
  CHECK_REFUSED(s, CX_FOR(use_locals, cx_range1(1), .x = x), CX_ERR_INVALID, "nothing");
  CHECK_REFUSED(s, CX_FOR(skip_thirds, cx_range1(1)), CX_ERR_INVALID, "skip_thirds");
  CHECK_REFUSED(s, CX_THEN(leave_early), CX_ERR_INVALID, "out");
  const struct { recipe how; } lookalike = {{0}};
  CHECK_REFUSED(s, CX_FOR(serve, cx_range1(1), .to = {.data = x, .stride = lookalike.how.tag}), CX_ERR_INVALID, "how");
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* the warning for a step of the wrong kind */
TEST_ON(kernel_used_as_another_kind_is_refused, ON_ALL) {
  CHECK_REFUSED(s, CX_FOR(index_sum, cx_range1(1)), CX_ERR_INVALID, "CX_REDUCE");
  CHECK_REFUSED(s, CX_REDUCE(idle_for, cx_range1(1)), CX_ERR_INVALID, "CX_FOR");
  CHECK_REFUSED(s, CX_FOR(idle_then, cx_range1(1)), CX_ERR_INVALID, "CX_THEN");
  CHECK_REFUSED(s, CX_THEN(idle_for), CX_ERR_INVALID, "CX_FOR");
}
#pragma GCC diagnostic pop

TEST(kernels_with_structs_locals_and_atomics_compile_for_a_gpu) {
  const cx_range range = cx_range1(0);
  check_compiles(cx_pipe(CX_FOR(serve, range, .to = {0}, .how = {0}),
                         CX_FOR(use_locals, range, .x = NULL, .nothing = NULL),
                         CX_FOR(contend_uint64, range, .cells = NULL, .tickets = NULL),
                         CX_FOR(contend_float, range, .cells = NULL, .tickets = NULL),
                         CX_REDUCE(count_and_leave, range, .x = NULL), CX_THEN(idle_then), spin_until_told(NULL)));
}

CX_THEN_KERNEL(two_digits, ((int64_t, tens), (int64_t, ones), (int64_t *, number)), { *number = 10 * tens + ones; })

TEST_ON(run_once_kernel_takes_arguments_by_position_too, ON_ALL) {
  CHECK_SENDS(s, CX_THEN(two_digits, 3, 4, .number = CX_OUT(int64_t)), 34);
}
