/* <math.h>. The functions that start with cx_ are what its macros, such as isnan, choose among. */

#define UNARY(real, name, s) real name##s(real);
#define BINARY(real, name, s) real name##s(real, real);

/* clang-format off */
#define MATH_PRIMITIVES(real, s)                                                                                     \
  UNARY(real, acos, s)  UNARY(real, acosh, s)  UNARY(real, asin, s)   UNARY(real, asinh, s) UNARY(real, atan, s)     \
  UNARY(real, atanh, s) UNARY(real, cbrt, s)   UNARY(real, ceil, s)   UNARY(real, cos, s)   UNARY(real, cosh, s)     \
  UNARY(real, erf, s)   UNARY(real, erfc, s)   UNARY(real, exp, s)    UNARY(real, exp2, s)  UNARY(real, exp10, s)    \
  UNARY(real, expm1, s) UNARY(real, fabs, s)   UNARY(real, floor, s)  UNARY(real, j0, s)    UNARY(real, j1, s)       \
  UNARY(real, log, s)   UNARY(real, lgamma, s) UNARY(real, log10, s)  UNARY(real, log1p, s) UNARY(real, log2, s)     \
  UNARY(real, logb, s)  UNARY(real, rint, s)   UNARY(real, round, s)  UNARY(real, sin, s)   UNARY(real, nearbyint, s) \
  UNARY(real, sinh, s)  UNARY(real, sqrt, s)   UNARY(real, tan, s)    UNARY(real, tanh, s)  UNARY(real, tgamma, s)   \
  UNARY(real, trunc, s) UNARY(real, y0, s)     UNARY(real, y1, s)                                                    \
  BINARY(real, atan2, s) BINARY(real, copysign, s) BINARY(real, fdim, s) BINARY(real, fmax, s) BINARY(real, fmin, s) \
  BINARY(real, fmod, s)  BINARY(real, hypot, s)    BINARY(real, pow, s)  BINARY(real, nextafter, s)                  \
  BINARY(real, remainder, s)                                                                                         \
  real fma##s(real, real, real);  real ldexp##s(real, int);  real scalbn##s(real, int);  real scalbln##s(real, long); \
  real jn##s(int, real);          real yn##s(int, real);     int ilogb##s(real);         int cx_signbit##s(real);    \
  long lrint##s(real);            long lround##s(real);      long long llrint##s(real);  long long llround##s(real); \
  real cx_frexp##s(real, int *);  real cx_remquo##s(real, real, int *);
/* clang-format on */

#define MATH_FUNCTIONS(real, s, least_normal)                                                                 \
  MATH_PRIMITIVES(real, s)                                                                                    \
  int cx_isnan##s(real x) { return x != x; }                                                                  \
  int cx_isinf##s(real x) { return fabs##s(x) == __builtin_inf##s(); }                                        \
  int cx_isinf_sign##s(real x) { return !cx_isinf##s(x) ? 0 : x < 0 ? -1 : 1; }                               \
  int cx_isfinite##s(real x) { return fabs##s(x) < __builtin_inf##s(); }                                      \
  int cx_isnormal##s(real x) { return cx_isfinite##s(x) && fabs##s(x) >= least_normal; }                      \
  int cx_fpclassify##s(int nan, int infinite, int normal, int subnormal, int zero, real x) {                  \
    return x != x ? nan : cx_isinf##s(x) ? infinite : cx_isnormal##s(x) ? normal : x == 0 ? zero : subnormal; \
  }                                                                                                           \
  int cx_isgreater##s(real a, real b) { return a > b; }                                                       \
  int cx_isgreaterequal##s(real a, real b) { return a >= b; }                                                 \
  int cx_isless##s(real a, real b) { return a < b; }                                                          \
  int cx_islessequal##s(real a, real b) { return a <= b; }                                                    \
  int cx_islessgreater##s(real a, real b) { return a < b || a > b; }                                          \
  int cx_isunordered##s(real a, real b) { return a != a || b != b; }                                          \
  /* What glibc's macros expand to under some flags. */                                                       \
  int __fpclassify##s(real x) { return cx_fpclassify##s(0, 1, 4, 3, 2, x); }                                  \
  int __isnan##s(real x) { return x != x; }                                                                   \
  int __isinf##s(real x) { return cx_isinf_sign##s(x); }                                                      \
  int __finite##s(real x) { return cx_isfinite##s(x); }                                                       \
  int __signbit##s(real x) { return cx_signbit##s(x); }                                                       \
  int __builtin_signbit##s(real x) { return cx_signbit##s(x); }                                               \
  int finite##s(real x) { return cx_isfinite##s(x); }                                                         \
  real nan##s(const char *payload) { return __builtin_nan##s(""); }                                           \
  real frexp##s(real x, int *exponent) { return cx_frexp##s(x, exponent); }                                   \
  real remquo##s(real x, real y, int *quotient) { return cx_remquo##s(x, y, quotient); }                      \
  real modf##s(real x, real *whole) {                                                                         \
    const real truncated = *whole = trunc##s(x);                                                              \
    return copysign##s(cx_isinf##s(x) ? 0 : x - truncated, x);                                                \
  }                                                                                                           \
  void sincos##s(real x, real *sine, real *cosine) {                                                          \
    *sine = sin##s(x);                                                                                        \
    *cosine = cos##s(x);                                                                                      \
  }                                                                                                           \
  real __builtin_powi##s(real x, int n) {                                                                     \
    unsigned left = n < 0 ? -(unsigned)n : n;                                                                 \
    real power = left % 2 ? x : 1;                                                                            \
    while (left /= 2) {                                                                                       \
      x *= x;                                                                                                 \
      if (left % 2) power *= x;                                                                               \
    }                                                                                                         \
    return n < 0 ? 1 / power : power;                                                                         \
  }

MATH_FUNCTIONS(float, f, 0x1p-126F)
MATH_FUNCTIONS(double, , 0x1p-1022)
MATH_FUNCTIONS(long double, l, 0x1p-16382L)

int isnanf(float x) { return x != x; }
int isinff(float x) { return cx_isinf_signf(x); }
