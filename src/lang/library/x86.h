/* The builtins behind SSE's and AVX's most common intrinsics. Libraries of small vectors, such as cglm, use those
 * wherever the host has them. The compilers' headers write the other intrinsics as arithmetic on vectors. */

typedef float cx_floats __attribute__((vector_size(16)));
typedef float cx_wide_floats __attribute__((vector_size(32)));
typedef double cx_doubles __attribute__((vector_size(16)));
typedef int cx_ints __attribute__((vector_size(16)));
typedef int cx_wide_ints __attribute__((vector_size(32)));
typedef long long cx_longs __attribute__((vector_size(16)));

#define EACH_LANE(a) for (int k = 0; k < (int)(sizeof a / sizeof a[0]); ++k)
#define PER_LANE(vector, name, params, lane) \
  vector __builtin_ia32_##name params {      \
    vector result;                           \
    EACH_LANE(result) result[k] = lane;      \
    return result;                           \
  }
#define ON_TWO(vector, name, lane) PER_LANE(vector, name, (vector a, vector b), lane)
#define ON_BITS(vector, integers, name, value) \
  vector __builtin_ia32_##name(vector a, vector b) { return (vector)(value); }

#define FOR_SHAPE(vector, integers, packed, s)                                                  \
  ON_TWO(vector, min##packed, a[k] < b[k] ? a[k] : b[k])                                        \
  ON_TWO(vector, max##packed, a[k] > b[k] ? a[k] : b[k])                                        \
  PER_LANE(vector, sqrt##packed, (vector a), sqrt##s(a[k]))                                     \
  PER_LANE(vector, vfmadd##packed, (vector a, vector b, vector c), fma##s(a[k], b[k], c[k]))    \
  PER_LANE(vector, vfmsub##packed, (vector a, vector b, vector c), fma##s(a[k], b[k], -c[k]))   \
  PER_LANE(vector, vfnmadd##packed, (vector a, vector b, vector c), fma##s(-a[k], b[k], c[k]))  \
  PER_LANE(vector, vfnmsub##packed, (vector a, vector b, vector c), fma##s(-a[k], b[k], -c[k])) \
  ON_BITS(vector, integers, and##packed, (integers)a &(integers)b)                              \
  ON_BITS(vector, integers, andn##packed, ~(integers)a &(integers)b)                            \
  ON_BITS(vector, integers, or ##packed, (integers)a | (integers)b)                             \
  ON_BITS(vector, integers, xor##packed, (integers)a ^ (integers)b)                             \
  ON_BITS(vector, integers, cmpeq##packed, a == b)                                              \
  ON_BITS(vector, integers, cmpneq##packed, a != b)                                             \
  ON_BITS(vector, integers, cmplt##packed, a < b)                                               \
  ON_BITS(vector, integers, cmple##packed, a <= b)                                              \
  ON_BITS(vector, integers, cmpgt##packed, a > b)                                               \
  ON_BITS(vector, integers, cmpge##packed, a >= b)                                              \
  int __builtin_ia32_movmsk##packed(vector a) {                                                 \
    int signs = 0;                                                                              \
    EACH_LANE(a) signs |= (((integers)a)[k] < 0) << k;                                          \
    return signs;                                                                               \
  }

FOR_SHAPE(cx_floats, cx_ints, ps, f)
FOR_SHAPE(cx_wide_floats, cx_wide_ints, ps256, f)
FOR_SHAPE(cx_doubles, cx_longs, pd, )

/* These change only the first lane. */
#define FOR_FIRST_LANE(vector, single, s)                     \
  ON_TWO(vector, add##single, k ? a[k] : a[0] + b[0])         \
  ON_TWO(vector, sub##single, k ? a[k] : a[0] - b[0])         \
  ON_TWO(vector, mul##single, k ? a[k] : a[0] * b[0])         \
  ON_TWO(vector, div##single, k ? a[k] : a[0] / b[0])         \
  ON_TWO(vector, min##single, k || a[0] < b[0] ? a[k] : b[0]) \
  ON_TWO(vector, max##single, k || a[0] > b[0] ? a[k] : b[0]) \
  ON_TWO(vector, mov##single, k ? a[k] : b[0])                \
  PER_LANE(vector, sqrt##single, (vector a), k ? a[k] : sqrt##s(a[0]))

FOR_FIRST_LANE(cx_floats, ss, f)
FOR_FIRST_LANE(cx_doubles, sd, )

/* A CPU's estimates differ from maker to maker, so the exact value serves as well. */
PER_LANE(cx_floats, rcpps, (cx_floats a), 1 / a[k])
PER_LANE(cx_floats, rsqrtps, (cx_floats a), 1 / sqrtf(a[k]))

/* ---- Moving lanes. The wide forms work on each half by itself. ---- */

#define PICK(a, mask) a[(k & 4) | (mask >> 2 * (k & 3) & 3)]
#define FOR_HALVES(vector, integers, wide)                                                              \
  PER_LANE(vector, shufps##wide, (vector a, vector b, int mask), k & 2 ? PICK(b, mask) : PICK(a, mask)) \
  PER_LANE(vector, vpermilps##wide, (vector a, int mask), PICK(a, mask))                                \
  PER_LANE(integers, pshufd##wide, (integers a, int mask), PICK(a, mask))                               \
  PER_LANE(vector, vpermilvarps##wide, (vector a, integers lanes), a[(k & 4) | (lanes[k] & 3)])         \
  PER_LANE(vector, movshdup##wide, (vector a), a[k | 1])                                                \
  PER_LANE(vector, movsldup##wide, (vector a), a[k & ~1])                                               \
  PER_LANE(vector, blendps##wide, (vector a, vector b, int mask), mask >> k & 1 ? b[k] : a[k])          \
  PER_LANE(vector, cvtdq2ps##wide, (integers a), a[k])                                                  \
  PER_LANE(integers, cvttps2dq##wide, (vector a), a[k])                                                 \
  PER_LANE(integers, cvtps2dq##wide, (vector a), rintf(a[k]))                                           \
  ON_TWO(vector, unpcklps##wide, (k & 1 ? b : a)[(k & 4) | (k >> 1 & 1)])                               \
  ON_TWO(vector, unpckhps##wide, (k & 1 ? b : a)[(k & 4) | (k >> 1 & 1) | 2])                           \
  ON_TWO(vector, haddps##wide, (k & 2 ? b : a)[(k & 4) | (k & 1) << 1] + (k & 2 ? b : a)[(k & 4) | (k & 1) << 1 | 1])

FOR_HALVES(cx_floats, cx_ints, )
FOR_HALVES(cx_wide_floats, cx_wide_ints, 256)

ON_TWO(cx_floats, movhlps, k < 2 ? b[k + 2] : a[k])
ON_TWO(cx_floats, movlhps, k < 2 ? a[k] : b[k - 2])
ON_TWO(cx_doubles, unpcklpd, k ? b[0] : a[0])
ON_TWO(cx_doubles, unpckhpd, k ? b[1] : a[1])
PER_LANE(cx_doubles, shufpd, (cx_doubles a, cx_doubles b, int mask), k ? b[mask >> 1 & 1] : a[mask & 1])
PER_LANE(cx_floats, loadlps, (cx_floats a, const float *pair), k < 2 ? pair[k] : a[k])
PER_LANE(cx_floats, loadhps, (cx_floats a, const float *pair), k < 2 ? a[k] : pair[k - 2])
PER_LANE(cx_wide_floats, vperm2f128_ps256, (cx_wide_floats a, cx_wide_floats b, int mask),
         mask >> (k & 4) & 8 ? 0 : (mask >> (k & 4) & 2 ? b : a)[(mask >> (k & 4) & 1) << 2 | (k & 3)])

void __builtin_ia32_storelps(float *pair, cx_floats a) { pair[0] = a[0], pair[1] = a[1]; }
void __builtin_ia32_storehps(float *pair, cx_floats a) { pair[0] = a[2], pair[1] = a[3]; }
float __builtin_ia32_vec_ext_v4sf(cx_floats a, int k) { return a[k & 3]; }

cx_floats __builtin_ia32_dpps(cx_floats a, cx_floats b, int mask) {
  cx_floats terms;
  EACH_LANE(terms) terms[k] = mask >> (4 + k) & 1 ? a[k] * b[k] : 0;
  const float sum = (terms[0] + terms[1]) + (terms[2] + terms[3]);
  EACH_LANE(terms) terms[k] = mask >> k & 1 ? sum : 0;
  return terms;
}
