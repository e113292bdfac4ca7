/* Products and quotients of complex numbers, and <complex.h>. The inverse functions follow Kahan's "Branch Cuts for
 * Complex Elementary Functions", so the sign of a zero picks the side of a cut. */

#define RE __real__
#define IM __imag__
#define PAIR(real, re, im) __builtin_complex((real)(re), (real)(im))

/* As C's annex G asks, an infinite operand gives an infinite product, even where the plain formula gives two NaNs. */
#define COMPLEX_ARITHMETIC(real, s)                                                                               \
  real _Complex cx_as_direction##s(real _Complex z) {                                                             \
    if (cx_isinf##s(RE z) || cx_isinf##s(IM z))                                                                   \
      return PAIR(real, copysign##s(cx_isinf##s(RE z), RE z), copysign##s(cx_isinf##s(IM z), IM z));              \
    return PAIR(real, RE z == RE z ? RE z : 0, IM z == IM z ? IM z : 0);                                          \
  }                                                                                                               \
  int cx_is_infinite##s(real _Complex z) { return cx_isinf##s(RE z) || cx_isinf##s(IM z); }                       \
  real _Complex cx_complex_product##s(real _Complex a, real _Complex b) {                                         \
    const real re = RE a * RE b - IM a * IM b, im = RE a * IM b + IM a * RE b;                                    \
    if (re == re || im == im || !(cx_is_infinite##s(a) || cx_is_infinite##s(b))) return PAIR(real, re, im);       \
    a = cx_as_direction##s(a);                                                                                    \
    b = cx_as_direction##s(b);                                                                                    \
    return __builtin_inf##s() * PAIR(real, RE a * RE b - IM a * IM b, RE a * IM b + IM a * RE b);                 \
  }                                                                                                               \
  real _Complex cx_mended_quotient##s(real _Complex a, real _Complex b, real re, real im) {                       \
    if (re == re || im == im) return PAIR(real, re, im);                                                          \
    if (RE b == 0 && IM b == 0) return copysign##s(__builtin_inf##s(), RE b) * a;                                 \
    const int is_huge = cx_is_infinite##s(a) && cx_isfinite##s(RE b) && cx_isfinite##s(IM b);                     \
    const int is_tiny = cx_is_infinite##s(b) && cx_isfinite##s(RE a) && cx_isfinite##s(IM a);                     \
    if (!is_huge && !is_tiny) return PAIR(real, re, im);                                                          \
    a = cx_as_direction##s(a);                                                                                    \
    b = cx_as_direction##s(b);                                                                                    \
    return (is_huge ? __builtin_inf##s() : 0) * PAIR(real, RE a * RE b + IM a * IM b, IM a * RE b - RE a * IM b); \
  }

/* Smith's method, which gives the bits of GCC's run-time library unless a part is near overflow or underflow. */
#define COMPLEX_QUOTIENT(real, s)                                                                           \
  real _Complex cx_complex_quotient##s(real _Complex a, real _Complex b) {                                  \
    if (fabs##s(RE b) < fabs##s(IM b)) {                                                                    \
      const real ratio = RE b / IM b, divisor = RE b * ratio + IM b;                                        \
      return cx_mended_quotient##s(a, b, (RE a * ratio + IM a) / divisor, (IM a * ratio - RE a) / divisor); \
    }                                                                                                       \
    const real ratio = IM b / RE b, divisor = IM b * ratio + RE b;                                          \
    return cx_mended_quotient##s(a, b, (IM a * ratio + RE a) / divisor, (IM a - RE a * ratio) / divisor);   \
  }

#define COMPLEX_FUNCTIONS(real, s)                                                                                     \
  real creal##s(real _Complex z) { return RE z; }                                                                      \
  real cimag##s(real _Complex z) { return IM z; }                                                                      \
  real cabs##s(real _Complex z) { return hypot##s(RE z, IM z); }                                                       \
  real carg##s(real _Complex z) { return atan2##s(IM z, RE z); }                                                       \
  real _Complex conj##s(real _Complex z) { return ~z; }                                                                \
  real _Complex cproj##s(real _Complex z) {                                                                            \
    return cx_is_infinite##s(z) ? PAIR(real, __builtin_inf##s(), copysign##s(0, IM z)) : z;                            \
  }                                                                                                                    \
  real _Complex cx_times_i##s(real _Complex z) { return PAIR(real, -IM z, RE z); }                                     \
  real _Complex cx_over_i##s(real _Complex z) { return PAIR(real, IM z, -RE z); }                                      \
  /* A zero stays one, also beside an infinity. */                                                                     \
  real cx_scaled##s(real factor, real x) { return x == 0 ? x * copysign##s(1, factor) : factor * x; }                  \
  real _Complex cexp##s(real _Complex z) {                                                                             \
    const real length = exp##s(RE z);                                                                                  \
    return PAIR(real, length * cos##s(IM z), cx_scaled##s(length, sin##s(IM z)));                                      \
  }                                                                                                                    \
  real _Complex clog##s(real _Complex z) {                                                                             \
    const real length = cabs##s(z), big = fmax##s(fabs##s(RE z), fabs##s(IM z)),                                       \
               small = fmin##s(fabs##s(RE z), fabs##s(IM z));                                                          \
    const int is_near_one = length > (real)0.7 && length < (real)1.5;                                                  \
    return PAIR(real, is_near_one ? log1p##s(fma##s(small, small, (big - 1) * (big + 1))) / 2 : log##s(length),        \
                carg##s(z));                                                                                           \
  }                                                                                                                    \
  real _Complex cpow##s(real _Complex a, real _Complex b) { return a == 0 && RE b > 0 ? 0 : cexp##s(b * clog##s(a)); } \
  real _Complex csqrt##s(real _Complex z) {                                                                            \
    if (cx_isinf##s(IM z) || z == 0) return PAIR(real, fabs##s(IM z), IM z);                                           \
    const real scale = fabs##s(RE z) > 4 || fabs##s(IM z) > 4 ? 2 : (real)0.5;                                         \
    const real x = fabs##s(RE z) / (scale * scale), y = IM z / (scale * scale);                                        \
    const real big = scale * sqrt##s((x + hypot##s(x, y)) / 2), small = fabs##s(IM z) / (2 * big);                     \
    return PAIR(real, RE z < 0 ? small : big, copysign##s(RE z < 0 ? big : small, IM z));                              \
  }                                                                                                                    \
  real _Complex csinh##s(real _Complex z) {                                                                            \
    return PAIR(real, sinh##s(RE z) * cos##s(IM z), cx_scaled##s(cosh##s(RE z), sin##s(IM z)));                        \
  }                                                                                                                    \
  real _Complex ccosh##s(real _Complex z) {                                                                            \
    return PAIR(real, cosh##s(RE z) * cos##s(IM z), cx_scaled##s(sinh##s(RE z), sin##s(IM z)));                        \
  }                                                                                                                    \
  real _Complex ctanh##s(real _Complex z) {                                                                            \
    if (fabs##s(RE z) > 30)                                                                                            \
      return PAIR(real, copysign##s(1, RE z), 2 * sin##s(2 * IM z) * exp##s(-2 * fabs##s(RE z)));                      \
    const real t = tan##s(IM z), beta = 1 + t * t, h = sinh##s(RE z), divisor = 1 + beta * h * h;                      \
    return PAIR(real, beta * sqrt##s(1 + h * h) * h / divisor, t / divisor);                                           \
  }                                                                                                                    \
  real _Complex csin##s(real _Complex z) { return cx_over_i##s(csinh##s(cx_times_i##s(z))); }                          \
  real _Complex ccos##s(real _Complex z) { return ccosh##s(cx_times_i##s(z)); }                                        \
  real _Complex ctan##s(real _Complex z) { return cx_over_i##s(ctanh##s(cx_times_i##s(z))); }                          \
  real _Complex casin##s(real _Complex z) {                                                                            \
    const real _Complex a = csqrt##s(1 - z), b = csqrt##s(1 + z);                                                      \
    return PAIR(real, atan2##s(RE z, RE a * RE b - IM a * IM b), asinh##s(RE a * IM b - IM a * RE b));                 \
  }                                                                                                                    \
  real _Complex cacos##s(real _Complex z) {                                                                            \
    const real _Complex a = csqrt##s(1 - z), b = csqrt##s(1 + z);                                                      \
    return PAIR(real, 2 * atan2##s(RE a, RE b), asinh##s(RE b * IM a - IM b * RE a));                                  \
  }                                                                                                                    \
  real _Complex cacosh##s(real _Complex z) {                                                                           \
    const real _Complex a = csqrt##s(z - 1), b = csqrt##s(z + 1);                                                      \
    return PAIR(real, asinh##s(RE a * RE b + IM a * IM b), 2 * atan2##s(IM a, RE b));                                  \
  }                                                                                                                    \
  real _Complex catanh##s(real _Complex z) {                                                                           \
    const real x = fabs##s(RE z), y = IM z;                                                                            \
    return PAIR(real, copysign##s(log1p##s(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, RE z),                            \
                atan2##s(2 * y, (1 - x) * (1 + x) - y * y) / 2);                                                       \
  }                                                                                                                    \
  real _Complex casinh##s(real _Complex z) { return cx_over_i##s(casin##s(cx_times_i##s(z))); }                        \
  real _Complex catan##s(real _Complex z) { return cx_over_i##s(catanh##s(cx_times_i##s(z))); }

COMPLEX_ARITHMETIC(float, f)
COMPLEX_ARITHMETIC(double, )
COMPLEX_ARITHMETIC(long double, l)
COMPLEX_QUOTIENT(double, )
COMPLEX_QUOTIENT(long double, l)
COMPLEX_FUNCTIONS(float, f)
COMPLEX_FUNCTIONS(double, )
COMPLEX_FUNCTIONS(long double, l)

/* A double has room for the plain formula, and GCC's library uses it so. */
float _Complex cx_complex_quotientf(float _Complex a, float _Complex b) {
  const double _Complex x = a, y = b;
  const double divisor = RE y * RE y + IM y * IM y;
  return cx_mended_quotientf(a, b, (RE x * RE y + IM x * IM y) / divisor, (IM x * RE y - RE x * IM y) / divisor);
}
