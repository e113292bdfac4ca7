/* Constants, conversions and arithmetic. */
#include "language/case.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <uchar.h>
#include <wchar.h>

CASE(integer_constants_take_the_first_type_that_holds_them, {
  SHOW(2147483647, 2147483648, 0x7fffffff, 0x80000000, 4294967296, 020000000000, 0xffffffffffffffff, -2147483648);
  SHOW(1u, 1l, 1ul, 1LU, 1ll, 1uLL, 0b1011, 0x8000000000000000ll);
  SHOW(INT_MIN, LLONG_MIN, UINT64_MAX, INT64_C(1) << 40, 0x1e + 1, 00, 9223372036854775807);
})

CASE(floating_constants_are_rounded_once, {
  SHOW(0.1, 0.1f, 1e23, 0x1.8p3, 0x.1p-2f, 5e-324, 1.e2, .5E+1F);
  SHOW(DBL_MAX, DBL_MIN, DBL_EPSILON, FLT_MAX, FLT_TRUE_MIN, DBL_TRUE_MIN, -0.0, 1.00000005960464477539062501f);
  SHOW(INFINITY, -HUGE_VAL, NAN, 1e999, 1.0 / 3, 1.0f / 3, 0.1 + 0.2, 09.5);
})

CASE(characters_are_ints, {
  const char high = '\xf0';
  SHOW(sizeof('a'), 'a', '\xf0', high, '\377', '\0', 'ab', '\e');
  SHOW(L'é', u'€', U'😀', L'\x100', '\'', '"', '\\', '\?');
})

CASE(strings_keep_their_bytes, {
  const char *text = "a\tb\x41"
                     "1\101\0z$,(";
  for (int k = 0; k < 12; ++k) SHOW(text[k]);
  SHOW(sizeof "é€", u8"\u20ac"[one], sizeof(u"😀"), u"😀"[one],
       U"a"
       "é"[one],
       L"xy"[2 * one], 2 ["abc"], sizeof "");
})

CASE(small_integers_are_promoted, {
  unsigned char a = 200 + zero, b = 100;
  signed char c = -100 * one;
  unsigned short d = 65535 * one;
  _Bool t = one;
  SHOW(a + b, a - b - b - b, ~a, -d, +c, a << 8, c >> 2, d / c);
  SHOW(t + t, -t, ~t, !a, sizeof(a + b), sizeof(a, b), one ? a : b, sizeof(!d));
})

CASE(signed_and_unsigned_meet_as_c_says, {
  int i = -one;
  unsigned u = one;
  long l = -one;
  unsigned long ul = one;
  long long ll = -one;
  SHOW(i < u, l < u, l < ul, i / 2u, ll + ul, ll + u, l + ll, i % 7u);
  SHOW(one ? i : u, one ? i : ul, one ? u : 1.f, i >> 1ul, u << 31LL, -u, -1 < 1u, -1L < 1u);
})

CASE(division_truncates, {
  SHOW((zero - 7) / 2, (zero - 7) % 2, (zero + 7) % -2, -7 / 2, -7 % 2, (zero - 7) >> 1, -7 >> 1, INT_MIN / (one + 1));
  const div_t d = div(-17 * one, 5);
  SHOW(d.quot, d.rem, lldiv(1LL << 40, 7 * one).rem, abs(-one), labs(-5L * one), llabs(LLONG_MIN + one));
})

CASE(narrowing_wraps, {
  const long big = 0x1234567890abcdef + zero;
  SHOW((char)big, (unsigned char)big, (short)big, (unsigned short)big, (int)big, (unsigned)big, (_Bool)(256 * one));
  SHOW((long)(int)big, (unsigned long)(short)big, (long)(unsigned)big, (signed char)0x80, (uint16_t)-1);
})

CASE(reals_and_integers_convert, {
  const uint64_t huge = UINT64_MAX - zero, odd = (1ull << 53) + one, tie = 0x8000008000000001 + zero;
  SHOW((double)huge, (float)huge, (double)odd, (float)tie, (float)0x8000008000000001, (float)(16777217 * one));
  SHOW((int)(-2.9 * one), (unsigned)(4e9 * one), (uint64_t)(1.8e19 * one), (long)(-9e18f * one), (short)(-3.7f * one));
  SHOW((_Bool)(0.1 * one), (_Bool)(-0.0 * one), (_Bool)(NAN * one), (unsigned char)(255.9 * one), (unsigned)-0.9);
  SHOW((float)(0.1 * one), (double)(0.1f * one), (float)(1e300 * one), (float)(1e-40 * one), one + 0.5f);
})

CASE(floating_arithmetic_is_not_rearranged, {
  const double x = 0.1 * one, big = 1e16 * one, z = zero;
  const float f = 0.1f * one;
  SHOW(x * 10 - 1, f * 10 - 1, big + 1 - big, x / 3, f / 3, f * x, 1 / f, 1e-310 * x);
  SHOW(-z, 0 - z, z * -1, 1 / -z, z / z, -z + 0, 1e-38f * f, sqrtf(f));
  SHOW(z / z == z / z, z / z != z / z, !(z / z < 1), z / z >= 1, !(z / z), z / z ? 1 : 2, -z == z, z / z && one);
})

CASE(compound_assignments_compute_in_the_common_type, {
  unsigned char c = 250;
  short s = -3;
  int i = 7;
  unsigned u = 5;
  float f = 16777216;
  _Bool b = zero;
  SHOW(c += 10 * one, c -= 5, c >>= 1, c /= -2, s *= 20000, s %= 7u, s <<= 2, s ^= -1);
  SHOW(i *= 1.5, i /= 0.3f, i -= 0.5, i /= -2L, u /= -1, u -= 1, u |= 1L << 40, i &= 0xf0);
  SHOW(f += 1.0000001, f++, ++f, b += 2, b++, b--, b--, b *= 0.5);
})

CASE(comparisons_are_ints, {
  __typeof__(zero < 1) counted = 0;
  __auto_type inferred = 1 < 2;
  counted += 5;
  inferred += 5;
  unsigned char a = 200, b = 100;
  __auto_type larger = a > b ? a : b;
  larger += 100;
  SHOW(counted, inferred, larger, sizeof(a == b), sizeof(a && b), 3 > 2 > one, (zero < one) - (one < zero) * 2);
})

CX_SHARED(typedef enum {NORTH, EAST, SOUTH, WEST} heading; enum sign{MINUS = -1, PLUS = 1};
          enum wide{NARROW = 1, WIDE = 0x100000000, WIDER}; enum full{EMPTY, FULL = 0xffffffff}; enum counted{
              FIRST = 'a',
              SECOND,
              THIRD = SECOND * 2,
              SIZE = sizeof(FIRST),
              TRAILING,
          };)

CASE(enums_are_integers, {
  heading h = NORTH + zero, west = 3;
  enum sign s = MINUS * one;
  SHOW((h - 1) % 4, h - west < 0, NORTH - 1, s - 1, s < 0, sizeof h, h, s);
  SHOW(++h, h++, h += 5, h |= 8, ~h, THIRD, SIZE, TRAILING);
  enum { NORTH = 10, LATER = NORTH + EAST } local = LATER;
  SHOW(local, NORTH);
})

CASE(enums_grow_beyond_an_int, {
  enum wide w = WIDER * one;
  enum full f = FULL;
  SHOW(w, sizeof w, WIDE, WIDER, f, FULL, -FULL, f + 1);
  SHOW(NARROW, NARROW - 2 < 0, EMPTY, EMPTY - 1 < 0, sizeof(NARROW));
})

CASE(int128_has_all_its_bits, {
  const unsigned __int128 product = (unsigned __int128)(UINT64_MAX - zero) * 0xfedcba9876543211;
  const __int128 negative = -(__int128)(product >> 3);
  SHOW(product, product >> 64, product % 1000000007, product / 12345 >> 60, negative >> 100, negative / 77 >> 50);
  SHOW(negative % 1001, negative<0, product> negative, (double)product, (float)negative, ~product >> 65, !product);
  SHOW((__int128)(-1e30 * one) >> 40, (__uint128_t)(3e38f * one) >> 70, (__int128_t)one << 126 >> 125, sizeof product);
  __int128 counter = UINT64_MAX;
  SHOW(++counter >> 64, (counter *= -3) >> 64, (_Bool)counter, _Alignof(__int128));
  switch (counter) {
  case (__int128)-3 << 64: SHOW(1); break;
  default: SHOW(2);
  }
})

CASE(bit_builtins_count_and_move_bits, {
  const unsigned x = 0x00f0a100 * one;
  const unsigned long long y = 0x0000f00000a10000 * one;
  SHOW(__builtin_popcount(x), __builtin_clz(x), __builtin_ctz(x), __builtin_ffs(x), __builtin_parity(x));
  SHOW(__builtin_popcountll(y), __builtin_clzll(y), __builtin_ctzl(y), __builtin_ffsll(y), __builtin_parityl(y));
  SHOW(__builtin_ffs(zero), __builtin_clrsb(-one), __builtin_clrsb(x), __builtin_clrsbll(-y), __builtin_clzl(x));
  SHOW(__builtin_bswap16(x), __builtin_bswap32(x), __builtin_bswap64(y), __builtin_popcount(-one));
})

CX_SHARED(enum {SHIFT = __builtin_ctz(64), LOG = 63 - __builtin_clzll(1000)};
          static const unsigned swapped[__builtin_popcount(7)] = {__builtin_bswap32(1), __builtin_ffs(8)};)

CASE(bit_builtins_of_constants_are_constants, { SHOW(SHIFT, LOG, sizeof swapped, swapped[zero], swapped[one]); })

#define EDGES \
  { 0, 1, 2, -1, -2, LONG_MIN, ULONG_MAX, (__int128)1 << 64, (__uint128_t)1 << 127, ~(__uint128_t)0 >> 1 }
#define SHOW_OVERFLOWS(builtin, first, second, result)                                     \
  {                                                                                        \
    static const __uint128_t edges[] = EDGES;                                              \
    unsigned long digest = 0;                                                              \
    for (int k = zero; k < 100; ++k) {                                                     \
      result r;                                                                            \
      const int has_overflowed = builtin((first)edges[k / 10], (second)edges[k % 10], &r); \
      digest = digest * 31 + has_overflowed + 3 * (unsigned long)(r % 1000003);            \
    }                                                                                      \
    SHOW(digest);                                                                          \
  }
#define SHOW_MIXED_OVERFLOWS(builtin)                             \
  SHOW_OVERFLOWS(builtin, __int128, __int128, __int128)           \
  SHOW_OVERFLOWS(builtin, __uint128_t, __int128, __int128)        \
  SHOW_OVERFLOWS(builtin, __int128, __uint128_t, __uint128_t)     \
  SHOW_OVERFLOWS(builtin, unsigned long, unsigned long, __int128) \
  SHOW_OVERFLOWS(builtin, __uint128_t, long, long)

CASE(sums_of_128_bits_are_checked_for_overflow,
     {SHOW_MIXED_OVERFLOWS(__builtin_add_overflow) SHOW_MIXED_OVERFLOWS(__builtin_sub_overflow)})

#ifndef __clang__ /* whose own code for these needs its run-time library */
CASE(products_of_128_bits_are_checked_for_overflow, {SHOW_MIXED_OVERFLOWS(__builtin_mul_overflow)})
#endif

CASE(overflow_builtins_give_the_wrapped_result, {
  int i;
  unsigned char c;
  unsigned long u;
  long long l;
  SHOW(__builtin_add_overflow(INT_MAX, one, &i), i, __builtin_sub_overflow(zero, 1u, &i), i);
  SHOW(__builtin_mul_overflow(16 * one, 16, &c), c, __builtin_mul_overflow(ULONG_MAX, ULONG_MAX * one, &u), u);
  SHOW(__builtin_smulll_overflow(LLONG_MIN, -one, &l), l, __builtin_uaddl_overflow(-one, 1, &u), u);
  SHOW(__builtin_mul_overflow(-one, ULONG_MAX, &l), l, __builtin_ssub_overflow(5, one, &i), i);
})

CASE(long_double_constants_fold_exactly, {
  const double third = 1.0L / 3, pi = 3.141592653589793238462643383279502884L;
  SHOW(third, pi, (float)0.1L, (double)(1e4000L / 1e3999L), 0.1L > 0.1, sizeof(long double), sizeof(one * 1.0L));
})

/* A GPU computes these in double. */
CASE_WITHIN(long_double_constants_mix_with_doubles, 2 * DBL_EPSILON, {
  double x = 0.7 * one, y = 2 * M_PIl * x;
  x *= 1.1L;
  SHOW(x, y, sin(x / 3.0L), x < 0.8L, (double)(one ? x : 1.0L));
})

ONLY_ON_A_CPU(long_double_variables, ("`sum", "long double", "use double"), {
  long double sum = one;
  sum += 0x1p-60;
  SHOW((double)(sum - 1), (double)sqrtl(sum + 1));
})

CASE(math_macros_classify, {
  const double values[] = {zero, -1.5 * one, 1e-310 * one, -INFINITY * one, INFINITY * one, NAN * one};
  for (int k = 0; k < 6; ++k) {
    const double x = values[k];
    const float f = x;
    SHOW(fpclassify(x), !!isnan(x), isinf(x), isfinite(x), isnormal(x), fpclassify(f), isinf(f), isnormal(f));
    SHOW(isgreater(x, 0), islessequal(f, x), islessgreater(x, 0.f), isunordered(1., f), k < 5 && signbit(x));
    SHOW(k < 5 && signbit(-f));
  }
  SHOW(isinf(-INFINITY), abs((int)-2.5) + sqrt(2.0f) + fabs(-3));
})

CASE(math_functions_convert_their_arguments, {
  int exponent, quotient;
  double whole;
  float whole_float;
  SHOW(sqrt(2.0f * one), sqrtf(2.0 * one), fabs(-3 * one), abs(-2.5 * one), fmax(one, 2.5f), ldexp(one, 3.9),
       pow(2, one));
  SHOW(frexp(48.0 * one, &exponent), exponent, modf(-2.25 * one, &whole), whole, modff(3.f * one, &whole_float));
  SHOW(remquo(17.0 * one, 5, &quotient), quotient & 7, lround(-2.5 * one), llrint(2.5 * one), ilogb(1e10 * one));
  SHOW(fma(0.1 * one, 10, -1), fmaf(0.1f * one, 10, -1), scalbn(one, -1074), __builtin_powi(1.5 * one, -2), nan(""));
})
