/* Each of the builtins in lang/library/x86.h against the CPU's own instruction. */
#include "emitted.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define AT_WIDTH(X, mm, a, b, c)                                                                                       \
  X(mm##min_ps(a, b)) X(mm##max_ps(a, b)) X(mm##sqrt_ps(a)) X(mm##and_ps(a, b)) X(mm##andnot_ps(a, b))                 \
  X(mm##or_ps(a, b)) X(mm##xor_ps(a, b)) X(mm##fmadd_ps(a, b, c)) X(mm##fmsub_ps(a, b, c)) X(mm##fnmadd_ps(a, b, c))   \
  X(mm##fnmsub_ps(a, b, c)) X(mm##set1_ps((float)mm##movemask_ps(b))) X(mm##shuffle_ps(a, b, 0x9c))                    \
  X(mm##permute_ps(a, 0x4e)) X(mm##shuffle_epi32(mm##cvttps_epi32(c), 0x1b)) X(mm##movehdup_ps(a))                     \
  X(mm##permutevar_ps(a, mm##cvtps_epi32(c))) X(mm##moveldup_ps(a)) X(mm##blend_ps(a, b, 0x06))                        \
  X(mm##cvtepi32_ps(mm##cvtps_epi32(c))) X(mm##unpacklo_ps(a, b)) X(mm##unpackhi_ps(a, b)) X(mm##hadd_ps(a, b))
#define COMPARISONS(X, s, a, b)                                                                                        \
  X(_mm_cmpeq_##s(a, b)) X(_mm_cmpneq_##s(a, b)) X(_mm_cmplt_##s(a, b)) X(_mm_cmple_##s(a, b)) X(_mm_cmpgt_##s(a, b))  \
  X(_mm_cmpge_##s(a, b))
#define FIRST_LANE(X, s, a, b)                                                                                         \
  X(_mm_add_##s(a, b)) X(_mm_sub_##s(a, b)) X(_mm_mul_##s(a, b)) X(_mm_div_##s(a, b)) X(_mm_min_##s(a, b))             \
  X(_mm_max_##s(a, b)) X(_mm_move_##s(a, b))
#define OPERATIONS(X)                                                                                                  \
  AT_WIDTH(X, _mm_, a, b, c) AT_WIDTH(X, _mm256_, wide_a, wide_b, wide_c) COMPARISONS(X, ps, a, b)                     \
  COMPARISONS(X, pd, p, q) FIRST_LANE(X, ss, a, b) FIRST_LANE(X, sd, p, q) X(_mm_sqrt_ss(a)) X(_mm_sqrt_sd(p, q))      \
  X(_mm_min_pd(p, q)) X(_mm_max_pd(p, q)) X(_mm_sqrt_pd(p)) X(_mm_and_pd(p, q)) X(_mm_andnot_pd(p, q))                 \
  X(_mm_or_pd(p, q)) X(_mm_xor_pd(p, q)) X(_mm_fmadd_pd(p, q, p)) X(_mm_fnmsub_pd(p, q, q))                            \
  X(_mm_set1_pd(_mm_movemask_pd(q))) X(_mm_unpacklo_pd(p, q)) X(_mm_unpackhi_pd(p, q)) X(_mm_shuffle_pd(p, q, 1))      \
  X(_mm_movehl_ps(a, b)) X(_mm_movelh_ps(a, b)) X(_mm_loadl_pi(a, (const __m64 *)in)) X(_mm_dp_ps(a, b, 0x75))         \
  X(_mm_loadh_pi(a, (const __m64 *)in)) X(_mm_set1_ps(_mm_cvtss_f32(b))) X(_mm_set1_epi32(_mm_extract_ps(c, 2)))       \
  X(_mm256_permute2f128_ps(wide_a, wide_b, 0x21)) X(_mm256_permute2f128_ps(wide_a, wide_b, 0x83)) X(halves_swapped(a))
/* clang-format on */

#define NAME(operation) #operation,
static const char *const names[] = {OPERATIONS(NAME)};

enum { OPERATION_COUNT = sizeof names / sizeof *names, ROUNDS = 12, INPUTS = 48 };

typedef union result {
  float lanes[8];
  double wide_lanes[4];
  uint32_t bits[8];
} result;

static __m128 halves_swapped(__m128 a) {
  __m64 halves[2];
  _mm_storeh_pi(halves, a);
  _mm_storel_pi(halves + 1, a);
  memcpy(&a, halves, sizeof a);
  return a;
}

/* The loads are not aligned. `whole` has numbers that fit in an int. */
__attribute__((target("avx2,fma"))) static void compute(const float *in, const float *whole, int64_t at, result *out) {
  const __m128 a = _mm_loadu_ps(in + at), b = _mm_loadu_ps(in + 3 * at + 1), c = _mm_loadu_ps(whole + at);
  const __m256 wide_a = _mm256_loadu_ps(in + at), wide_b = _mm256_loadu_ps(in + 3 * at + 1);
  const __m256 wide_c = _mm256_loadu_ps(whole + at);
  const __m128d p = _mm_set_pd(a[1], a[0]), q = _mm_set_pd(b[1], b[0]);
#define STORE(operation)                           \
  {                                                \
    const __typeof__(operation) value = operation; \
    memcpy(out++, &value, sizeof value);           \
  }
  OPERATIONS(STORE)
}

CX_FOR_KERNEL(compute_all, (i), ((const float *, in), (const float *, whole), (result *, out)),
              { compute(in, whole, i, out + i * OPERATION_COUNT); })

/* The sign and the payload of a NaN that arithmetic makes are not promised. */
static bool is_same(const result *a, const result *b, const char *name) {
  const bool is_bitwise = strstr(name, "cmp") || strstr(name, "and") || strstr(name, "or_") || strstr(name, "epi32");
  const bool has_doubles = strstr(name, "_pd(") || strstr(name, "_sd(");
  for (int k = 0; k < 8; ++k) {
    const bool are_nans = has_doubles ? isnan(a->wide_lanes[k / 2]) && isnan(b->wide_lanes[k / 2])
                                      : isnan(a->lanes[k]) && isnan(b->lanes[k]);
    if (a->bits[k] != b->bits[k] && (is_bitwise || !are_nans)) return false;
  }
  return true;
}

TEST_ON(intrinsics_give_what_the_instructions_do, ON_EMITTED) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) test_skip("this CPU lacks AVX2 or FMA");
  float *in = pinned_bytes(s, INPUTS * sizeof *in), *whole = pinned_bytes(s, INPUTS * sizeof *whole);
  for (int k = 0; k < INPUTS; ++k) {
    in[k] = (float)(k * k % 13 - 4) / 3;
    whole[k] = (float)(k * 7 % 19 - 6) / 2;
  }
  in[9] = NAN;
  in[28] = -0.0F;
  result *got = pinned_bytes(s, sizeof *got * ROUNDS * OPERATION_COUNT);
  CHECK_RUN(s, CX_FOR(compute_all, cx_range1(ROUNDS), .in = in, .whole = whole, .out = got));
  for (int round = 0; round < ROUNDS; ++round, got += OPERATION_COUNT) {
    result wanted[OPERATION_COUNT] = {0};
    compute(in, whole, round, wanted);
    for (int k = 0; k < OPERATION_COUNT; ++k)
      if (!is_same(&got[k], &wanted[k], names[k])) FAIL("%s differs in round %d", names[k], round);
  }
}

TEST(intrinsics_compile_for_a_gpu) {
  check_compiles(CX_FOR(compute_all, cx_range1(ROUNDS), .in = NULL, .whole = NULL, .out = NULL));
}
#else
TEST(intrinsics) { test_skip("they are those of x86-64"); }
#endif
