/* The builtins that count and move bits. */
int cx_count_ones(unsigned);
int cx_count_onesl(unsigned long);
int cx_leading_zeros(unsigned);
int cx_leading_zerosl(unsigned long);
int cx_trailing_zeros(unsigned);
int cx_trailing_zerosl(unsigned long);

#define BIT_COUNTS(suffix, primitive, type)                                                 \
  int __builtin_popcount##suffix(unsigned type x) { return cx_count_ones##primitive(x); }   \
  int __builtin_parity##suffix(unsigned type x) { return cx_count_ones##primitive(x) & 1; } \
  int __builtin_clz##suffix(unsigned type x) { return cx_leading_zeros##primitive(x); }     \
  int __builtin_ctz##suffix(unsigned type x) { return cx_trailing_zeros##primitive(x); }    \
  int ffs##suffix(type x) { return x ? cx_trailing_zeros##primitive(x) + 1 : 0; }           \
  int __builtin_clrsb##suffix(type x) { return cx_leading_zeros##primitive((unsigned type)(x < 0 ? ~x : x) << 1 | 1); }

BIT_COUNTS(, , int)
BIT_COUNTS(l, l, long)
BIT_COUNTS(ll, l, long long)

uint16_t __builtin_bswap16(uint16_t x) { return x << 8 | x >> 8; }
uint32_t __builtin_bswap32(uint32_t x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
uint64_t __builtin_bswap64(uint64_t x) { return (uint64_t)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32); }
__uint128_t __builtin_bswap128(__uint128_t x) {
  return (__uint128_t)__builtin_bswap64(x) << 64 | __builtin_bswap64(x >> 64);
}

/* For the builtins that check for overflow: what stands above the low 128 bits of the exact result, if that is 0 or -1,
 * and otherwise any other number. Each operand comes as its low bits and its sign. */
int cx_sum_above_128_(__uint128_t a, int a_is_negative, __uint128_t b, int b_is_negative) {
  return (a + b < a) - a_is_negative - b_is_negative;
}

int cx_difference_above_128_(__uint128_t a, int a_is_negative, __uint128_t b, int b_is_negative) {
  return b_is_negative - a_is_negative - (a < b);
}

int cx_product_above_128_(__uint128_t a, int a_is_negative, __uint128_t b, int b_is_negative) {
  if (a_is_negative) a = -a;
  if (b_is_negative) b = -b;
  if (!a || !b) return 0;
  return b > ~(__uint128_t)0 / a ? 1 : -(a_is_negative != b_is_negative);
}

/* What glibc's <byteswap.h> and <endian.h> expand to. */
uint16_t __bswap_16(uint16_t x) { return __builtin_bswap16(x); }
uint32_t __bswap_32(uint32_t x) { return __builtin_bswap32(x); }
uint64_t __bswap_64(uint64_t x) { return __builtin_bswap64(x); }

/* Clang's. */
#define BIT_MOVES(bits)                                                            \
  uint##bits##_t __builtin_rotateleft##bits(uint##bits##_t x, uint##bits##_t n) {  \
    return x << n % bits | x >> (bits - n % bits) % bits;                          \
  }                                                                                \
  uint##bits##_t __builtin_rotateright##bits(uint##bits##_t x, uint##bits##_t n) { \
    return x >> n % bits | x << (bits - n % bits) % bits;                          \
  }                                                                                \
  uint##bits##_t __builtin_bitreverse##bits(uint##bits##_t x) {                    \
    uint64_t all = __builtin_bswap64(x);                                           \
    all = (all & 0x0f0f0f0f0f0f0f0f) << 4 | (all >> 4 & 0x0f0f0f0f0f0f0f0f);       \
    all = (all & 0x3333333333333333) << 2 | (all >> 2 & 0x3333333333333333);       \
    all = (all & 0x5555555555555555) << 1 | (all >> 1 & 0x5555555555555555);       \
    return all >> (64 - bits);                                                     \
  }

BIT_MOVES(8)
BIT_MOVES(16)
BIT_MOVES(32)
BIT_MOVES(64)
