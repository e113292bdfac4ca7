/* jit=on gives the bits of the code that was compiled with the program. */
#undef NDEBUG
#include "support.h"

#include <assert.h>
#include <math.h>

/* clang-format off */
CX_SHARED(
  static inline double term(int64_t i) { return (double)(i * 7919 % 1009 - 504) / (double)(i % 97 + 100); }
)
/* clang-format on */

CX_REDUCE_KERNEL(over_line, (x), (), ((double, sum, CX_SUM), (double, least, CX_MIN), (float, rough, CX_SUM)), {
  if (x % 5 == 0) return;
  sum += term(x);
  least = fmin(least, term(x));
  rough += (float)term(x);
})
CX_REDUCE_KERNEL(over_plane, (y, x), (), (double, sum, CX_SUM), { sum += term(31 * y + x); })
CX_REDUCE_KERNEL(over_box, (z, y, x), (), (double, sum, CX_SUM), { sum += term(977 * z + 31 * y + x); })

typedef struct sums {
  double line, least, plane, box;
  float rough;
} sums;

static sums sums_on(cx_scheduler *s, int64_t n) {
  sums r;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(over_line, cx_range1(41 * n)), CX_INTO(&r.line, &r.least, &r.rough),
                       CX_REDUCE(over_plane, cx_range2(37, n)), CX_INTO(&r.plane),
                       CX_REDUCE(over_box, cx_range3(5, 7, n)), CX_INTO(&r.box)));
  return r;
}

TEST_ON(reductions_have_the_bits_that_they_have_without_jit, ON_JIT) {
  cx_scheduler *plain = test_open(test_is_on(ON_SHUFFLE) ? "shuffle" : "serial");
  static const int64_t sizes[] = {0, 1, 15, 16, 17, 100, 1001, 9999};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    const sums got = sums_on(s, sizes[k]), wanted = sums_on(plain, sizes[k]);
    CHECK_EQ(got.line, wanted.line);
    CHECK_EQ(got.least, wanted.least);
    CHECK_EQ(got.rough, wanted.rough);
    CHECK_EQ(got.plane, wanted.plane);
    CHECK_EQ(got.box, wanted.box);
  }
}

CX_FOR_KERNEL(square_less_one, (i), ((double *, x)), { x[i] = x[i] * x[i] - 1; })

static double square_on(const char *spec) {
  double x = 1 + 0x1p-30;
  CHECK_RUN(test_open(spec), CX_FOR(square_less_one, cx_range1(1), .x = &x));
  return x;
}

TEST(product_is_rounded_before_the_sum_unless_fma_is_on) {
  CHECK_EQ(square_on("serial,jit=on"), 0x1p-29);
#ifdef __x86_64__
  if (!__builtin_cpu_supports("fma")) test_skip("this CPU has no FMA");
#endif
  CHECK_EQ(square_on("serial,jit=on,fma=on"), 0x1p-29 + 0x1p-60);
  CHECK_EQ(square_on("threads,jit=on,fma=off"), 0x1p-29);
}

CX_FOR_KERNEL(multiply_pairs, (i), ((double *, c), (const double *, a), (const double *, b)), {
  const double ar = a[2 * i], ai = a[2 * i + 1], br = b[2 * i], bi = b[2 * i + 1];
  c[2 * i] = ar * br - ai * bi;
  c[2 * i + 1] = ar * bi + ai * br;
})

TEST(vectorised_complex_product_is_not_contracted) {
  enum { PAIRS = 64 };
  double a[2 * PAIRS], c[2 * PAIRS];
  for (int k = 0; k < 2 * PAIRS; ++k) a[k] = 1 + 0x1p-30;
  CHECK_RUN(test_open("serial,jit=on"), CX_FOR(multiply_pairs, cx_range1(PAIRS), .c = c, .a = a, .b = a));
  for (int k = 0; k < 2 * PAIRS; k += 2) CHECK_EQ(c[k], 0);
}

CX_THEN_KERNEL(pun, ((int64_t *, out), (int64_t *, whole), (double *, real)), {
  *whole = 1;
  *real = 0;
  *out = *whole;
})

TEST_ON(one_place_may_be_used_as_two_types, ON_JIT) {
  void *place = device_bytes(s, sizeof(double));
  CHECK_SENDS(s, CX_THEN(pun, .out = CX_OUT(int64_t), .whole = place, .real = place), 0);
}

CX_FOR_KERNEL(mark_most, (i), ((int64_t *, x)), {
  assert(i != 190000);
  assert(i % 1000 != 1);
  x[i] = 1;
})

TEST_ON(failures_on_many_threads_report_the_first_assertion_and_spare_other_iterations, ON_JIT) {
  enum { N = 200000 };
  int64_t *x = device_array(s, N);
  CHECK_FAILS(s, CX_FOR(mark_most, cx_range1(N), .x = x), CX_ERR_DEVICE, "i != 190000");
  CHECK_SENDS(s, sum_of(x, N), N - N / 1000 - 1);
}
