/* Products and quotients of complex numbers, and <complex.h>. The inverse functions follow Kahan's "Branch Cuts for
 * Complex Elementary Functions", so the sign of a zero picks the side of a cut. */

#define RE __real__
#define IM __imag__
#define LOG_OF_TWO 0.693147180559945309417232121458176568L
#define HALF_PI 1.570796326794896619231321691639751442L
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
    if (re == re || im == im) return PAIR(real, re, im);                                                          \
    const int overflows = cx_is_infinite##s(RE a * b) || cx_is_infinite##s(IM a * b);                             \
    if (!overflows && !cx_is_infinite##s(a) && !cx_is_infinite##s(b)) return PAIR(real, re, im);                  \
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

/* Smith's method, with Baudin and Smith's scaling near overflow and underflow. It gives the bits that GCC 12 does. */
#define COMPLEX_QUOTIENT(real, s, most, least, epsilon)                                                       \
  real _Complex cx_complex_quotient##s(real _Complex a, real _Complex b) {                                    \
    const int is_steep = fabs##s(RE b) < fabs##s(IM b);                                                       \
    const real size = fabs##s(is_steep ? IM b : RE b), x = fabs##s(RE a), y = fabs##s(IM a),                  \
               roomy = most / 2 * epsilon;                                                                    \
    const int may_underflow =                                                                                 \
        size < epsilon || (size < roomy && ((x < least && y < roomy) || (y < least && x < roomy)));           \
    const real scale = size >= most / 2 ? 0.5 : may_underflow ? 1 / epsilon : 1;                              \
    a *= scale;                                                                                               \
    b *= scale;                                                                                               \
    const real big = is_steep ? IM b : RE b, small = is_steep ? RE b : IM b;                                  \
    const real ratio = small / big, divisor = small * ratio + big;                                            \
    const real _Complex part = fabs##s(ratio) > least ? a * ratio : small * (a / big);                        \
    if (is_steep) return cx_mended_quotient##s(a, b, (RE part + IM a) / divisor, (IM part - RE a) / divisor); \
    return cx_mended_quotient##s(a, b, (IM part + RE a) / divisor, (IM a - RE part) / divisor);               \
  }

#define COMPLEX_FUNCTIONS(real, s)                                                                                   \
  real creal##s(real _Complex z) { return RE z; }                                                                    \
  real cimag##s(real _Complex z) { return IM z; }                                                                    \
  real cabs##s(real _Complex z) { return hypot##s(RE z, IM z); }                                                     \
  real carg##s(real _Complex z) { return atan2##s(IM z, RE z); }                                                     \
  real _Complex conj##s(real _Complex z) { return ~z; }                                                              \
  real _Complex cproj##s(real _Complex z) {                                                                          \
    return cx_is_infinite##s(z) ? PAIR(real, __builtin_inf##s(), copysign##s(0, IM z)) : z;                          \
  }                                                                                                                  \
  real _Complex cx_times_i##s(real _Complex z) { return PAIR(real, -IM z, RE z); }                                   \
  real _Complex cx_over_i##s(real _Complex z) { return PAIR(real, IM z, -RE z); }                                    \
  /* factor * exp(x) / divisor, where exp(x) alone overflows. */                                                     \
  real cx_times_huge_exp##s(real factor, real x, real divisor) {                                                     \
    const real root = exp##s(x / 4);                                                                                 \
    return factor * root / divisor * root * root * root;                                                             \
  }                                                                                                                  \
  real _Complex cexp##s(real _Complex z) {                                                                           \
    const real x = RE z, y = IM z, length = exp##s(x);                                                               \
    if (y == 0) return PAIR(real, length, y);                                                                        \
    if (cx_isinf##s(x) && !cx_isfinite##s(y)) return PAIR(real, length, x < 0 ? copysign##s(0, y) : y - y);          \
    const real _Complex turn = PAIR(real, cos##s(y), sin##s(y));                                                     \
    if (!cx_isinf##s(length)) return length * turn;                                                                  \
    return PAIR(real, cx_times_huge_exp##s(RE turn, x, 1), cx_times_huge_exp##s(IM turn, x, 1));                     \
  }                                                                                                                  \
  /* Near the unit circle, the squares are summed with their rounding errors. */                                     \
  real cx_log_length##s(real _Complex z) {                                                                           \
    const real length = cabs##s(z);                                                                                  \
    if (!(length > (real)0.7 && length < (real)1.4)) {                                                               \
      const int shift = cx_isnormal##s(length) ? 0 : length < 1 ? 64 : -1;                                           \
      return log##s(shift ? cabs##s(z * ldexp##s(1, shift)) : length) - shift * (real)LOG_OF_TWO;                    \
    }                                                                                                                \
    const real big = fmax##s(fabs##s(RE z), fabs##s(IM z)), small = fmin##s(fabs##s(RE z), fabs##s(IM z));           \
    const real a = big * big, b = small * small, half = 0.5;                                                         \
    const real errors = fma##s(big, big, -a) + fma##s(small, small, -b);                                             \
    return log1p##s((a < half ? (a - half) + (b - half) : (a - 1) + b) + errors) / 2;                                \
  }                                                                                                                  \
  real _Complex clog##s(real _Complex z) { return PAIR(real, cx_log_length##s(z), carg##s(z)); }                     \
  real _Complex cpow##s(real _Complex a, real _Complex b) { return cexp##s(b * clog##s(a)); }                        \
  real _Complex csqrt##s(real _Complex z) {                                                                          \
    if (cx_isinf##s(IM z) || z == 0) return PAIR(real, fabs##s(IM z), IM z);                                         \
    const real scale = fabs##s(RE z) > 4 || fabs##s(IM z) > 4 ? 2 : 0x1p-40F;                                        \
    const real x = fabs##s(RE z) / (scale * scale), y = IM z / (scale * scale);                                      \
    const real big = scale * sqrt##s((x + hypot##s(x, y)) / 2), small = fabs##s(IM z) / (2 * big);                   \
    return PAIR(real, RE z < 0 ? small : big, copysign##s(RE z < 0 ? big : small, IM z));                            \
  }                                                                                                                  \
  real _Complex csinh##s(real _Complex z) {                                                                          \
    const real x = RE z, y = IM z, even = cosh##s(x);                                                                \
    if (y == 0) return PAIR(real, sinh##s(x), y);                                                                    \
    if (!cx_isfinite##s(y)) return PAIR(real, x == 0 || cx_isinf##s(x) ? x : y - y, y - y);                          \
    const real cosine = cos##s(y), sine = sin##s(y), size = fabs##s(x);                                              \
    if (!cx_isinf##s(even)) return PAIR(real, sinh##s(x) * cosine, even * sine);                                     \
    return PAIR(real, cx_times_huge_exp##s(cosine, size, copysign##s(2, x)), cx_times_huge_exp##s(sine, size, 2));   \
  }                                                                                                                  \
  real _Complex ccosh##s(real _Complex z) {                                                                          \
    const real x = RE z, y = IM z, even = cosh##s(x);                                                                \
    if (y == 0) return PAIR(real, even, y * copysign##s(1, x));                                                      \
    if (!cx_isfinite##s(y)) return PAIR(real, cx_isinf##s(x) ? even : y - y, x == 0 ? x : y - y);                    \
    const real cosine = cos##s(y), sine = sin##s(y), size = fabs##s(x);                                              \
    if (!cx_isinf##s(even)) return PAIR(real, even * cosine, sinh##s(x) * sine);                                     \
    return PAIR(real, cx_times_huge_exp##s(cosine, size, 2), cx_times_huge_exp##s(sine, size, copysign##s(2, x)));   \
  }                                                                                                                  \
  real _Complex ctanh##s(real _Complex z) {                                                                          \
    const real x = RE z, y = IM z;                                                                                   \
    if (y == 0) return PAIR(real, tanh##s(x), y);                                                                    \
    if (cx_isinf##s(x) && !cx_isfinite##s(y)) return PAIR(real, copysign##s(1, x), copysign##s(0, y));               \
    if (!cx_isfinite##s(y)) return PAIR(real, x == 0 ? x : y - y, y - y);                                            \
    const real cosine = cos##s(y), sine = sin##s(y);                                                                 \
    if (fabs##s(x) > 30) return PAIR(real, copysign##s(1, x), 4 * sine * cosine * exp##s(-2 * fabs##s(x)));          \
    const real odd = sinh##s(x), divisor = odd * odd + cosine * cosine;                                              \
    return PAIR(real, odd * cosh##s(x) / divisor, sine * cosine / divisor);                                          \
  }                                                                                                                  \
  real _Complex csin##s(real _Complex z) { return cx_over_i##s(csinh##s(cx_times_i##s(z))); }                        \
  real _Complex ccos##s(real _Complex z) { return ccosh##s(cx_times_i##s(z)); }                                      \
  real _Complex ctan##s(real _Complex z) { return cx_over_i##s(ctanh##s(cx_times_i##s(z))); }                        \
  /* So far out that the first term of a series is exact, and that squares might overflow. */                        \
  int cx_is_far##s(real _Complex z) { return fabs##s(RE z) > 0x1p33F || fabs##s(IM z) > 0x1p33F; }                   \
  real cx_log_of_twice##s(real _Complex z) { return cx_log_length##s(z) + (real)LOG_OF_TWO; }                        \
  real _Complex casin##s(real _Complex z) {                                                                          \
    if (cx_is_far##s(z)) return PAIR(real, atan2##s(RE z, fabs##s(IM z)), copysign##s(cx_log_of_twice##s(z), IM z)); \
    if (RE z == 0) return PAIR(real, RE z, asinh##s(IM z));                                                          \
    const real _Complex a = csqrt##s(1 - z), b = csqrt##s(1 + z);                                                    \
    return PAIR(real, atan2##s(RE z, RE a * RE b - IM a * IM b), asinh##s(RE a * IM b - IM a * RE b));               \
  }                                                                                                                  \
  real _Complex cacos##s(real _Complex z) {                                                                          \
    if (cx_is_far##s(z)) return PAIR(real, fabs##s(carg##s(z)), -copysign##s(cx_log_of_twice##s(z), IM z));          \
    if (RE z == 0) return PAIR(real, HALF_PI, -asinh##s(IM z));                                                      \
    const real _Complex a = csqrt##s(1 - z), b = csqrt##s(1 + z);                                                    \
    return PAIR(real, 2 * atan2##s(RE a, RE b), asinh##s(RE b * IM a - IM b * RE a));                                \
  }                                                                                                                  \
  real _Complex cacosh##s(real _Complex z) {                                                                         \
    const real _Complex angle = cacos##s(z);                                                                         \
    return PAIR(real, fabs##s(IM angle), copysign##s(RE angle, IM z));                                               \
  }                                                                                                                  \
  real _Complex catanh##s(real _Complex z) {                                                                         \
    const real x = fabs##s(RE z), y = IM z, right_angle = y == y ? copysign##s(HALF_PI, y) : y;                      \
    if (cx_is_infinite##s(z)) return PAIR(real, copysign##s(0, RE z), right_angle);                                  \
    if (x == 0) return PAIR(real, RE z, atan##s(y));                                                                 \
    if (cx_is_far##s(z)) {                                                                                           \
      const real half_length = cabs##s(z / 2);                                                                       \
      const real _Complex inverse = z / half_length / half_length / 4;                                               \
      return PAIR(real, RE inverse, right_angle - IM inverse);                                                       \
    }                                                                                                                \
    const real size = x == 1 && fabs##s(y) < 0x1p-33F ? ((real)LOG_OF_TWO - log##s(fabs##s(y))) / 2                  \
                                                      : log1p##s(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;           \
    return PAIR(real, copysign##s(size, RE z), atan2##s(2 * y, (1 - x) * (1 + x) - y * y) / 2);                      \
  }                                                                                                                  \
  real _Complex casinh##s(real _Complex z) { return cx_over_i##s(casin##s(cx_times_i##s(z))); }                      \
  real _Complex catan##s(real _Complex z) { return cx_over_i##s(catanh##s(cx_times_i##s(z))); }

COMPLEX_ARITHMETIC(float, f)
COMPLEX_ARITHMETIC(double, )
COMPLEX_ARITHMETIC(long double, l)
COMPLEX_QUOTIENT(double, , 0x1.fffffffffffffp1023, 0x1p-1022, 0x1p-52)
COMPLEX_QUOTIENT(long double, l, 0x1.fffffffffffffffep16383L, 0x1p-16382L, 0x1p-63L)
COMPLEX_FUNCTIONS(float, f)
COMPLEX_FUNCTIONS(double, )
COMPLEX_FUNCTIONS(long double, l)

/* A double has room for the plain formula, and GCC's library uses it so. */
float _Complex cx_complex_quotientf(float _Complex a, float _Complex b) {
  const double _Complex x = a, y = b;
  const double divisor = RE y * RE y + IM y * IM y;
  return cx_mended_quotientf(a, b, (RE x * RE y + IM x * IM y) / divisor, (IM x * RE y - RE x * IM y) / divisor);
}
