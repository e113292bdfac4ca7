/* device/exact_math.h on the CPU, over a maths library whose results are made a few ulps wrong. */
#include "harness/harness.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_SKEW = 3 };

static int skew;

/* A library is right about 0 and about what is not finite. */
#define SKEWED(real, f)                                                                                               \
  static real skewed##f(real x) {                                                                                     \
    for (int step = 0; step < abs(skew) && isnormal(x); ++step) x = nextafter##f(x, skew < 0 ? -INFINITY : INFINITY); \
    return x;                                                                                                         \
  }
SKEWED(double, )
SKEWED(float, f)

#define pow(x, y) skewed(pow(x, y))
#define powf(x, y) skewedf(powf(x, y))
#define exp2(x) skewed(exp2(x))
#define exp2f(x) skewedf(exp2f(x))
#define exp10(x) skewed(exp10(x))
#define exp10f(x) skewedf(exp10f(x))
#define log2(x) skewed(log2(x))
#define log2f(x) skewedf(log2f(x))
#define log10(x) skewed(log10(x))
#define log10f(x) skewedf(log10f(x))
#define cbrt(x) skewed((double)cbrtl(x))
#define cbrtf(x) skewedf((float)cbrtl(x))
#define hypot(x, y) skewed(hypot(x, y))
#define hypotf(x, y) skewedf(hypotf(x, y))
#include "backend/gpu/device/exact_math.h"

#include "exact_cases.h"

static void check_case(const exact_case *c, void *unused) {
  (void)unused;
  const double x = c->x, y = c->y;
  const float xf = (float)x, yf = (float)y;
  const double doubles[] = EXACT_FUNCTIONS(cx_, , x, y);
  const float floats[] = EXACT_FUNCTIONS(cx_, f, xf, yf);
  exact_case_check(c, doubles[c->function], floats[c->function]);
}

TEST(representable_results_are_exact_over_a_library_that_is_not) {
  for (skew = -MAX_SKEW; skew <= MAX_SKEW; ++skew) exact_cases_visit(check_case, NULL);
}

/* A result rounds to infinity from half an ulp above the largest number. */
TEST(hypot_overflows_only_where_the_true_result_does) {
  for (skew = -MAX_SKEW; skew <= MAX_SKEW; ++skew) {
    CHECK(cx_hypot(DBL_MAX, 0.3) == DBL_MAX && cx_hypotf(0.3F, -FLT_MAX) == FLT_MAX);
    CHECK(cx_hypot(DBL_MAX, 0x1.6p997) == DBL_MAX && cx_hypotf(FLT_MAX, 0x1.fp115F) == FLT_MAX);
    CHECK(cx_hypot(DBL_MAX, 0x1.7p997) == INFINITY && cx_hypotf(FLT_MAX, 0x1.1p116F) == INFINITY);
    CHECK(cx_hypot(DBL_MAX, DBL_MAX) == INFINITY && cx_hypotf(FLT_MAX, FLT_MAX) == INFINITY);
  }
}

static void check_same(int function, double x, double y, double result, double library, double ulp) {
  const bool same = isnan(library) ? isnan(result)
                                   : !signbit(result) == !signbit(library) &&
                                         (result == library || (isfinite(library) && fabs(result - library) <= ulp));
  if (!same) FAIL("function %d of %a and %a is %a, and the library's is %a", function, x, y, result, library);
}

TEST(other_results_and_special_values_are_those_of_the_library) {
  static const double sizes[] = {0,    0x1p-1074, 0x3p-1074, 0x1.8p-1030, 0x1p-149, 0x1.8p-130, 1e-30,   0.1,      0.25,
                                 0.37, 0.5,       1,         1.5,         2,        3,          7.25,    9,        34,
                                 1074, 1075,      1e10,      1e30,        FLT_MAX,  1e300,      DBL_MAX, INFINITY, NAN};
  enum { COUNT = sizeof sizes / sizeof *sizes };
  for (int pair = 0; pair < 4 * COUNT * COUNT; ++pair) {
    const double x = sizes[pair / 4 % COUNT] * (pair & 1 ? -1 : 1), y = sizes[pair / 4 / COUNT] * (pair & 2 ? -1 : 1);
    const float xf = (float)x, yf = (float)y;
    const double ours[] = EXACT_FUNCTIONS(cx_, , x, y), theirs[] = EXACT_FUNCTIONS(, , x, y);
    const float ours_f[] = EXACT_FUNCTIONS(cx_, f, xf, yf), theirs_f[] = EXACT_FUNCTIONS(, f, xf, yf);
    for (int k = 0; k < EXACT_FUNCTION_COUNT; ++k) {
      check_same(k, x, y, ours[k], theirs[k], DBL_EPSILON * fmax(fabs(theirs[k]), DBL_MIN));
      check_same(k, xf, yf, ours_f[k], theirs_f[k], FLT_EPSILON * fmaxf(fabsf(theirs_f[k]), FLT_MIN));
    }
  }
}
