/* Complex numbers, and GNU C's vectors. functions.c has <complex.h>. */
#include "language/case.h"

#include <complex.h>
#include <math.h>

#ifndef CMPLX /* glibc hides it from Clang */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

CASE(complex_numbers_mix_with_real_ones, {
  const double complex z = CMPLX(1.5 * one, -2), flat = CMPLX(one, -0.0);
  const float complex f = 0.1f * one + 3 * I;
  SHOW(z + f, z - f, z * f, z / f, f * f, f / (f + 1), f * 0.1, f + one);
  SHOW(2 * z, z / 3, 3 / z, 1 - z, -z, +z, ~z, I * I);
  SHOW(flat + 1., 1. + flat, 1. - flat, flat - 1., flat * 2., flat / 2., -flat, CMPLX(INFINITY, one) * 2.);
  SHOW(z == f, z != z, flat == 1, !z, z && one, zero * I ? 1 : 2, one ? 1 : z, zero ? z : f);
})

CASE(complex_numbers_convert_and_update, {
  double complex z = one;
  float complex f = 2.5i;
  double real = z + f;
  int whole = 2.75 + f;
  SHOW(z, f, real, whole, (_Bool)f, (float complex)(z / 3), (double)f, sizeof f);
  SHOW(z += f, z *= z, z /= 2, z -= 1, f *= z, real *= z, whole += z, z /= f);
  __real__ z = 4;
  __imag__ z += 1;
  ((float *)&f)[one] = 7;
  SHOW(z, f, __real__(z * 2), __imag__ real, creal(f), cimagf(z), conj(z), _Alignof(float complex));
  SHOW(z++, --z);
})

CX_SHARED(
    static const double complex roots[] = {1, I, -1.0 + 0.5 * I, CMPLX(0.0, -1.0), (1 + 2 * I) * (3 - I),
                                           (4 + 2 * I) / 2, 1 / (2 * I)};
    static const float complex unit = -I;

    typedef struct {
      char tag;
      float complex amplitude[2];
    } state;

    static inline float complex rotated(double complex z) { return z * unit; })

CASE(complex_numbers_lie_in_tables_and_structs, {
  state s = {1, {2, roots[one]}};
  s.amplitude[zero] += rotated(s.amplitude[one]);
  for (int k = 0; k < 7 * one; ++k) SHOW(creal(roots[k]) + 0, cimag(roots[k]) + 0);
  SHOW(s.amplitude[0], s.amplitude[1], sizeof s, unit);
})

CX_REDUCE_KERNEL(fold_turns, (i), ((double complex, start), (float complex, turn)),
                 ((double complex, sum, CX_SUM), (float complex, product, CX_PRODUCT)), {
                   sum += start * i;
                   product *= turn;
                 })
CX_THEN_KERNEL(combine, ((const double complex *, a), (const float complex *, b), (double complex *, both)),
               { *both = *a + *b; })
CX_THEN_KERNEL(show_complex, ((shown_values *, shown), (const double complex *, z)), { SHOW(*z); })

static cx_sender *pass_complex_numbers(shown_values *shown) {
  return cx_pipe(
      CX_REDUCE(fold_turns, cx_range1(21), .start = 1 - 2 * I, .turn = 1 + I),
      CX_THEN(combine, .a = CX_IN(0, double complex), .b = CX_IN(1, float complex), .both = CX_OUT(double complex)),
      CX_THEN(show_complex, .shown = shown, .z = CX_IN(0, double complex)));
}

COMPARE(complex_numbers_are_parameters_values_and_accumulators, pass_complex_numbers, 0)

CX_SHARED(typedef float floats __attribute__((vector_size(16))); typedef int ints __attribute__((vector_size(16)));
          typedef unsigned char bytes __attribute__((vector_size(4))); static const floats ramp = {0, 1, 2, 3};
          static inline floats squared(floats v) { return v * v; })

CASE(vectors_compute_in_each_lane, {
  floats a = {one, -2.5f}, b = squared(a + ramp) / 3 - 1;
  ints less = a < b, bits = (ints)a, whole = __builtin_convertvector(b * 10, ints);
  bytes small = {200, 100, one, 0};
  a[2 * one] = 9;
  a += ramp;
  small += small;
  small = ~small >> 1;
  whole = (whole & less) | (-whole % 7) << 2;
  const floats mixed = __builtin_shufflevector(a, b, 7, 0, 2, 5);
  for (int k = 0; k < 4; ++k) SHOW(a[k], b[k], less[k], bits[k], whole[k], small[k], mixed[k], (-a)[k]);
  SHOW(sizeof a, _Alignof(floats), (int)small);
})
