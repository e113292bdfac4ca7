#include "language/case.h"

#include <float.h>
#include <tgmath.h>

CASE_WITHIN(tgmath_chooses_by_the_arguments, 4 * FLT_EPSILON, {
  const float f = 0.5f * one;
  const double d = 0.25 * one;
  const float complex fz = f + 2 * I;
  const double complex dz = d - I;
  int exponent;
  SHOW(sqrt(f), sqrt(d), sqrt(2 * one), sqrt(fz), exp(dz), fabs(f), fabs(fz), fabs(-one));
  SHOW(pow(f, f), pow(f, 2), pow(f, d), pow(fz, d), pow(f, fz), atan2(f, one), fmax(f, f), fma(f, f, d));
  SHOW(ldexp(f, 3), frexp(f, &exponent), lround(f), ilogb(d), scalbln(f, 2L), remquo(f, f, &exponent), cbrt(f));
  SHOW(creal(fz), cimag(dz), carg(fz), conj(fz), creal(f), cimag(one), cproj(dz), carg(-d));
})
