/* <math.h>, <complex.h> and complex arithmetic against the host's C library, on a grid of arguments that has both
 * zeros, the ends of each cut, the edges of the type's range, infinities and a NaN. */
#include "language/case.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct function {
  const char *name;
  double ulps; /* the most by which a part of its result may differ, in units of its last place */
} function;

typedef struct family {
  const function *functions;
  size_t count;
  bool is_float;
  /* Sets results[i * count + k] to function k of the four numbers at arguments[4 * i]. */
  cx_sender *(*step)(int64_t n, const double *arguments, double complex *results);
  int arity; /* how many of the four it reads */
} family;

/* ---- The functions. `s` is the suffix for their type, and a NaN or an infinity must be matched exactly. ---- */

/* clang-format off */
#define REAL_FUNCTIONS(X, s)                                                                                          \
  X(ceil##s(x), 0) X(floor##s(x), 0) X(trunc##s(x), 0) X(round##s(x), 0) X(rint##s(x), 0) X(nearbyint##s(x), 0)       \
  X(fabs##s(x), 0) X(sqrt##s(x), 0) X(logb##s(x), 0) X(fdim##s(x, y), 0) X(fmod##s(x, y), 0) X(remainder##s(x, y), 0) \
  X(nextafter##s(x, y), 0) X(y == y ? copysign##s(x, y) : 0, 0) X(fmax##s(x, y) + 0, 0) X(fmin##s(x, y) + 0, 0)       \
  X(fma##s(x, y, -x), 0) X(ldexp##s(x, -9), 0) X(x / y, 0)                                                            \
  X(sin##s(x), 4) X(cos##s(x), 4) X(tan##s(x), 6) X(asin##s(x), 4) X(acos##s(x), 4) X(atan##s(x), 4)                  \
  X(sinh##s(x), 6) X(cosh##s(x), 4) X(tanh##s(x), 4) X(asinh##s(x), 6) X(acosh##s(x), 6) X(atanh##s(x), 6)            \
  X(exp##s(x), 4) X(exp2##s(x), 4) X(expm1##s(x), 4) X(log##s(x), 4) X(log2##s(x), 4) X(log10##s(x), 4)               \
  X(log1p##s(x), 4) X(cbrt##s(x), 6) X(erf##s(x), 4) X(erfc##s(x), 10) X(tgamma##s(x), 16) X(lgamma##s(fabs##s(x)), 12) \
  X(atan2##s(x, y), 6) X(hypot##s(x, y), 6) X(pow##s(x, y), 6)

#define COMPLEX_FUNCTIONS(X, s)                                                                                       \
  X(conj##s(z), 0) X(cproj##s(z), 0) X(cabs##s(z), 6) X(carg##s(z), 6) X(csqrt##s(z), 8) X(cexp##s(z), 16)            \
  X(clog##s(z), 16) X(csin##s(z), 16) X(ccos##s(z), 16) X(ctan##s(z), 16) X(csinh##s(z), 16) X(ccosh##s(z), 16)       \
  X(ctanh##s(z), 16) X(casin##s(z), 16) X(cacos##s(z), 16) X(catan##s(z), 16) X(casinh##s(z), 16)                     \
  X(cacosh##s(z), 16) X(catanh##s(z), 16)

#define COMPLEX_OPERATORS(X, s) X(z * w, 0) X(z / w, 0) X(z * x, 0) X(w / x, 0) X(x / w, 0) X(x - w, 0)
/* clang-format on */

#define AS_ROW(call, ulps) {#call, ulps},
#define AS_STATEMENT(call, ulps) *out++ = call;
#define AS_ONE(call, ulps) +1

#define FAMILY(name, FUNCTIONS, real, suffix, arity)                                                         \
  CX_FOR_KERNEL(name##_kernel, (i), ((const double *, arguments), (double complex *, results)), {            \
    const real x = (real)arguments[4 * i], y = (real)arguments[4 * i + 1];                                   \
    __attribute__((unused))                                                                                  \
    const real complex z = __builtin_complex(x, y),                                                          \
                       w = __builtin_complex((real)arguments[4 * i + 2], (real)arguments[4 * i + 3]);        \
    double complex *out = results + i * (0 FUNCTIONS(AS_ONE, suffix));                                       \
    FUNCTIONS(AS_STATEMENT, suffix)                                                                          \
  })                                                                                                         \
  static cx_sender *name##_step(int64_t n, const double *arguments, double complex *results) {               \
    return CX_FOR(name##_kernel, cx_range1(n), .arguments = arguments, .results = results);                  \
  }                                                                                                          \
  TEST_ON(name, ON_GENERATED_CODE) {                                                                         \
    static const function functions[] = {FUNCTIONS(AS_ROW, suffix)};                                         \
    check_family(s, (family){functions, sizeof functions / sizeof *functions, sizeof(real) == sizeof(float), \
                             name##_step, arity});                                                           \
  }                                                                                                          \
  TEST(name##_and_compile_for_a_gpu) { check_compiles_for_a_gpu(name##_step(1, NULL, NULL)); }

/* ---- The arguments ---- */

enum { MAGNITUDES = 24, FEW_MAGNITUDES = 9 };

/* Each magnitude with both signs. The first few are enough for four arguments at a time. */
static double argument(size_t k, bool is_float) {
  static const double doubles[MAGNITUDES] = {
      0,     0.3, 7.7, INFINITY, NAN, DBL_MAX, 3 * DBL_TRUE_MIN, 1e-170,         1e160, 1, 0.5, 2, 0.6, 0.8, 1.5, 3.1,
      1e-10, 25,  1e9, 1e20,     700, 711,     1 + DBL_EPSILON,  1 - DBL_EPSILON};
  static const double floats[MAGNITUDES] = {
      0,    0.3, 7.7, INFINITY, NAN, FLT_MAX, 3 * FLT_TRUE_MIN, 1e-25,          1e22, 1, 0.5, 2, 0.6, 0.8, 1.5, 3.1,
      1e-5, 25,  1e4, 1e12,     80,  89.5,    1 + FLT_EPSILON,  1 - FLT_EPSILON};
  const double magnitude = (is_float ? floats : doubles)[k / 2];
  return k % 2 ? -magnitude : magnitude;
}

static double *new_arguments(family f, size_t *n) {
  const size_t choices = 2 * (size_t)(f.arity == 2 ? MAGNITUDES : FEW_MAGNITUDES);
  *n = f.arity == 2 ? choices * choices : choices * choices * choices * choices;
  double *arguments = malloc(4 * *n * sizeof *arguments);
  CHECK(arguments);
  test_defer(free, arguments);
  for (size_t i = 0; i < *n; ++i)
    for (size_t k = 0, rest = i; k < 4; ++k, rest /= choices)
      arguments[4 * i + k] = argument(rest % choices, f.is_float);
  return arguments;
}

/* ---- Comparing ---- */

static double complex *results_on(cx_scheduler *s, family f, size_t n, const double *arguments) {
  const size_t argument_bytes = 4 * n * sizeof(double), result_bytes = n * f.count * sizeof(double complex);
  double *in = cx_alloc(s, argument_bytes);
  double complex *out = cx_alloc(s, result_bytes), *results = malloc(result_bytes);
  CHECK(in && out && results);
  test_defer(free, results);
  CHECK_RUN(s, cx_pipe(cx_copy(in, arguments, argument_bytes), f.step((int64_t)n, in, out),
                       cx_copy(results, out, result_bytes)));
  cx_free(in);
  cx_free(out);
  return results;
}

static bool is_within(double got, double wanted, double ulps, bool is_float, bool sign_counts) {
  if (isnan(wanted) || isnan(got)) return isnan(wanted) && isnan(got);
  if (sign_counts && !signbit(got) != !signbit(wanted)) return false;
  if (isinf(wanted) || isinf(got)) return fabs(got) == fabs(wanted);
  const double ulp = is_float ? fmax(ldexp(FLT_EPSILON, wanted ? ilogb(wanted) : FLT_MIN_EXP - 1), FLT_TRUE_MIN)
                              : fmax(ldexp(DBL_EPSILON, wanted ? ilogb(wanted) : DBL_MIN_EXP - 1), DBL_TRUE_MIN);
  return fabs(fabs(got) - fabs(wanted)) <= ulps * ulp;
}

static bool agree(double complex got, double complex wanted, const double *arguments, double ulps, bool is_float) {
  /* C leaves the signs of a complex function's result open where they would come from a NaN. */
  const bool has_nan = isnan(arguments[0]) || isnan(arguments[1]) || isnan(creal(wanted)) || isnan(cimag(wanted));
  const bool sign_counts = !ulps || !has_nan;
  return is_within(creal(got), creal(wanted), ulps, is_float, sign_counts) &&
         is_within(cimag(got), cimag(wanted), ulps, is_float, sign_counts);
}

static void check_family(cx_scheduler *s, family f) {
  enum { MAX_REPORTS = 4 };
  size_t n = 0, all_differences = 0;
  const double *arguments = new_arguments(f, &n);
  const double complex *wanted = results_on(test_open("serial"), f, n, arguments),
                       *got = results_on(s, f, n, arguments);
  for (size_t k = 0; k < f.count; ++k) {
    for (size_t i = 0, differences = 0; i < n; ++i) {
      const double complex a = got[i * f.count + k], b = wanted[i * f.count + k];
      const double *at = arguments + 4 * i;
      if (agree(a, b, at, f.functions[k].ulps, f.is_float)) continue;
      ++all_differences;
      if (++differences > MAX_REPORTS) continue;
      fprintf(stderr, "%s of %.17g, %.17g, %g, %g is (%.17g, %.17g), not (%.17g, %.17g)\n", f.functions[k].name, at[0],
              at[1], at[2], at[3], creal(a), cimag(a), creal(b), cimag(b));
    }
  }
  CHECK_EQ(all_differences, 0);
}

FAMILY(math_functions_agree_for_double, REAL_FUNCTIONS, double, , 2)
FAMILY(math_functions_agree_for_float, REAL_FUNCTIONS, float, f, 2)
FAMILY(complex_functions_agree_for_double, COMPLEX_FUNCTIONS, double, , 2)
FAMILY(complex_functions_agree_for_float, COMPLEX_FUNCTIONS, float, f, 2)

/* GCC's run-time library has divided in this way since version 12, and on other processors it uses multiply-adds. */
#if defined(__x86_64__) && (__GNUC__ >= 12 || defined(__clang__))
FAMILY(complex_operators_give_the_same_bits_for_double, COMPLEX_OPERATORS, double, , 4)
FAMILY(complex_operators_give_the_same_bits_for_float, COMPLEX_OPERATORS, float, f, 4)
#endif

/* The error of a power grows with its logarithm, so the grid would say little. */
CASE_WITHIN(complex_powers_agree, 64 * DBL_EPSILON, {
  const double complex z = 1.5 * one + 0.5 * I, none = zero;
  SHOW(cpow(z, z), cpow(z, 0.5), cpow(2, z), cpow(-z, -1.25), cpow(z, none), cabs(cpow(none, z)), cpow(none, none));
})
