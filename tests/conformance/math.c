/* Kernel bodies give C's results on every scheduler. */
#include "harness/kernels.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* Promoting a float argument is the point: C++ would pick another overload. */
/* NOLINTBEGIN(performance-type-promotion-in-math-fn) */

/* Each list is written once and evaluated twice: by a kernel, and by plain C. */
/* clang-format off */
#define EXACT_RESULTS(x, y, f) {                                                                                     \
  x * y + y, x / y, sqrt(x), sqrt(f), (double)sqrtf(f), (double)(f * f - 1.0F), fma(x, y, -1.0), fabs(-x), floor(-x),\
  ceil(x), trunc(-x), round(2.5 * y / y), rint(2.5 * y / y), fmod(x, y), fmin(x, NAN), fmax(x, y), copysign(x, -0.0),\
  ldexp(x, 3), nextafter(x, 0.0), (double)lround(x), (double)(isnan(x * NAN) != 0), (double)(isinf(x * INFINITY) != 0),\
  (double)(isfinite(x) != 0), (double)(signbit(-x) != 0), (double)(fpclassify(x * DBL_MIN / 8) == FP_SUBNORMAL),     \
  (double)(f * FLT_MIN / 4), x * HUGE_VAL, M_PI, DBL_EPSILON, DBL_MAX, (double)FLT_MAX, (double)INT_MIN,             \
  (double)UINT32_MAX, (double)INT64_MAX, (double)CHAR_BIT, (double)sizeof(long), (double)(int)(-x / 2),              \
  (double)((int)-x % 2), (double)(uint8_t)(int)(x * 100), (double)(float)x}
#define CLOSE_RESULTS(x, y, f) {                                                                                     \
  sin(x), cos(x), tan(y), exp(x), log(x), pow(x, y), atan2(x, y), tanh(y), cbrt(x), hypot(x, y), erf(y), log1p(y),   \
  expm1(y), log2(x), sin(f), exp(f), pow(f, 2)}
/* clang-format on */

#define STORE_RESULTS(list, out) \
  const double results[] = list; \
  for (size_t k = 0; k < sizeof results / sizeof *results; ++k) (out)[k] = results[k]

CX_THEN_KERNEL(exact_math, ((double, x), (double, y), (float, f), (double *, out)),
               { STORE_RESULTS(EXACT_RESULTS(x, y, f), out); })
CX_THEN_KERNEL(close_math, ((double, x), (double, y), (float, f), (double *, out)),
               { STORE_RESULTS(CLOSE_RESULTS(x, y, f), out); })

static const double x = 3.3, y = 0.7;
static const float f = 1.1F;

TEST_ON(exactly_rounded_math_gives_the_bits_of_c, ON_ALL) {
  const double wanted[] = EXACT_RESULTS(x, y, f);
  double *out = pinned_bytes(s, sizeof wanted);
  CHECK_RUN(s, CX_THEN(exact_math, .x = x, .y = y, .f = f, .out = out));
  for (size_t k = 0; k < COUNT_OF(wanted); ++k)
    if (out[k] != wanted[k]) FAIL("result %zu is %a, but should be %a", k, out[k], wanted[k]);
}

/* A float argument is promoted, so these too have double precision. */
TEST_ON(library_functions_agree_with_c_to_a_few_ulps, ON_ALL) {
  const double wanted[] = CLOSE_RESULTS(x, y, f);
  double *out = pinned_bytes(s, sizeof wanted);
  CHECK_RUN(s, CX_THEN(close_math, .x = x, .y = y, .f = f, .out = out));
  for (size_t k = 0; k < COUNT_OF(wanted); ++k) CHECK_NEAR(out[k], wanted[k], 4 * DBL_EPSILON * fabs(wanted[k]));
}

/* NOLINTEND(performance-type-promotion-in-math-fn) */

CX_FOR_KERNEL(square_it, (i), ((double *, v)), { v[i] = v[i] * v[i]; })
CX_FOR_KERNEL(less_one, (i), ((double *, v)), { v[i] = v[i] - 1; })

/* A fused multiply-add would keep the 2^-60 that rounding the square loses. */
TEST_ON(products_are_rounded_before_the_next_kernel_adds, ON_ALL) {
  double *v = pinned_bytes(s, 64 * sizeof *v);
  for (int i = 0; i < 64; ++i) v[i] = 1 + 0x1p-30;
  CHECK_RUN(s, cx_pipe(CX_FOR(square_it, cx_range1(64), .v = v), CX_FOR(less_one, cx_range1(64), .v = v)));
  for (int i = 0; i < 64; ++i) CHECK_EQ(v[i], 0x1p-29);
}

TEST(math_kernels_compile_for_a_gpu) {
  check_compiles(cx_pipe(CX_THEN(exact_math, .x = x, .y = y, .f = f, .out = NULL),
                         CX_THEN(close_math, .x = x, .y = y, .f = f, .out = NULL)));
}
