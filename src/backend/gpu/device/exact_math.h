/* Powers, roots and logarithms that are exact whenever the true result is representable. A GPU's maths library may be
 * an ulp or two off even then, so that (int)pow(5, 3) would be 124. Each cx_NAME here stands for C's NAME, and leaves
 * all other arguments to the library.
 *
 * This file is C, C++ and OpenCL C. It needs the declarations of <math.h>, and is right whether or not the compiler
 * contracts to FMA. */
#ifndef CEXEC_DEVICE_EXACT_MATH_H
#define CEXEC_DEVICE_EXACT_MATH_H

/* `f` is the suffix of the functions for `real`.
 * `max_ten` is the largest n for which 10^n is representable.
 * `splitter` is the power of two that cuts a significand down to a third, which is all that an exact cube root has.
 * Numbers between 1 / `large` and `large` can be squared, with the rounding error, without leaving the normal range. */
#define CX_EXACT_MATH(real, f, epsilon, max_ten, splitter, large)                                                      \
  /* x^y by square roots, a reciprocal and products; or 0 as soon as one of them rounds. No power of two needs more    \
   * than ten roots or an exponent beyond 1074, and other numbers need far less. */                                    \
  static inline real cx_exact_power##f(real x, real y) {                                                               \
    if (!(fabs##f(y) <= 1074) || trunc##f(y * 1024) != y * 1024) return 0;                                             \
    while (trunc##f(y) != y) {                                                                                         \
      const real root = sqrt##f(x);                                                                                    \
      if (fma##f(root, root, -x) != 0) return 0;                                                                       \
      x = root;                                                                                                        \
      y *= 2;                                                                                                          \
    }                                                                                                                  \
    if (y < 0 && fma##f(1 / x, x, (real)-1) != 0) return 0;                                                            \
    real power = 1, square = y < 0 ? 1 / x : x;                                                                        \
    for (int bits = (int)fabs##f(y);; bits /= 2) {                                                                     \
      if (bits % 2 && fma##f(power, square, -(power * square)) != 0) return 0;                                         \
      if (bits % 2) power *= square;                                                                                   \
      if (bits < 2) return power;                                                                                      \
      if (fma##f(square, square, -(square * square)) != 0) return 0;                                                   \
      square *= square;                                                                                                \
    }                                                                                                                  \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_pow##f(real x, real y) {                                                                       \
    const real exact = cx_exact_power##f(x, y);                                                                        \
    return exact != 0 ? exact : pow##f(x, y);                                                                          \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_exp2##f(real x) {                                                                              \
    return trunc##f(x) == x && fabs##f(x) <= 1074 ? ldexp##f((real)1, (int)x) : exp2##f(x);                            \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_log2##f(real x) {                                                                              \
    int exponent = 0;                                                                                                  \
    return 2 * frexp##f(x, &exponent) == 1 ? (real)(exponent - 1) : log2##f(x);                                        \
  }                                                                                                                    \
                                                                                                                       \
  /* For a negative n this is the nearest number, which is what a literal such as 0.001 means. */                      \
  static inline real cx_power_of_ten##f(real n) {                                                                      \
    const real power = cx_exact_power##f(10, fabs##f(n));                                                              \
    return n < 0 ? 1 / power : power;                                                                                  \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_exp10##f(real x) {                                                                             \
    return trunc##f(x) == x && fabs##f(x) <= (max_ten) ? cx_power_of_ten##f(x) : exp10##f(x);                          \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_log10##f(real x) {                                                                             \
    const real result = log10##f(x), whole = rint##f(result);                                                          \
    const int is_close = fabs##f(whole) <= (max_ten) && fabs##f(result - whole) <= 8 * (epsilon)*fabs##f(whole);       \
    return is_close && cx_power_of_ten##f(whole) == x ? whole : result;                                                \
  }                                                                                                                    \
                                                                                                                       \
  static inline real cx_cbrt##f(real x) {                                                                              \
    const real result = cbrt##f(x), shifted = fma##f(result, splitter, result);                                        \
    const real shortened = shifted - (shifted - result);                                                               \
    const int is_close = fabs##f(result - shortened) < 8 * (epsilon)*fabs##f(result);                                  \
    return is_close && x / shortened == shortened * shortened ? shortened : result;                                    \
  }                                                                                                                    \
                                                                                                                       \
  /* One step of Newton's method, whose residual includes the rounding errors of the squares. The library's function   \
   * is given scaled arguments, because its own error could otherwise carry a finite result beyond the largest one. */ \
  static inline real cx_hypot##f(real x, real y) {                                                                     \
    const real longer = fmax##f(fabs##f(x), fabs##f(y)), up = (large) * (large), down = 1 / up;                        \
    const real scale = longer > (large) ? down : longer < 1 / (large) ? up : 1;                                        \
    const real c = hypot##f(scale * x, scale * y);                                                                     \
    if (c == 0 || c - c != 0) return c;                                                                                \
    const real a = scale * longer, b = scale * fmin##f(fabs##f(x), fabs##f(y));                                        \
    const real aa = fma##f(a, a, (real)0), bb = fma##f(b, b, (real)0), cc = fma##f(c, c, (real)0);                     \
    const real residual = ((aa - cc) + bb) + (fma##f(a, a, -aa) + fma##f(b, b, -bb) - fma##f(c, c, -cc));              \
    return (c + residual / (2 * c)) * (scale == down ? up : scale == up ? down : 1);                                   \
  }

CX_EXACT_MATH(double, , 0x1p-52, 22, 0x1p35, 0x1p300)
CX_EXACT_MATH(float, f, 0x1p-23F, 10, 0x1p16F, 0x1p40F)

#undef CX_EXACT_MATH

#endif
