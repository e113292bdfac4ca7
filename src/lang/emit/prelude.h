/* What emitted code needs from a target, here for a C compiler. A GPU's prelude defines the same names. The primitives
 * of lang/library/ that are not below are the C library's. */
#define _GNU_SOURCE
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CX_FUNCTION static inline
#define CX_ALWAYS_INLINE static inline __attribute__((always_inline))
#define CX_NEVER_INLINE static __attribute__((noinline))
#define CX_STATIC_DATA static
#define CX_UNROLL
#define CX_COPIED_IN_A_LOOP(type)
#define CX_UNROLL_BY_16
#define CX_CONST_UNLESS_LINKED const
#define CX_UNLESS_LINKED(pointer) pointer
#define CX_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define CX_LONG_DOUBLE(digits) digits##L

typedef __int128 cx_int128;
typedef unsigned __int128 cx_uint128;
typedef long double cx_long_double;

/* For loads and stores, which may meet memory that was written as another type. */
typedef short cx_i16;
typedef unsigned short cx_u16;
typedef int cx_i32;
typedef unsigned cx_u32;
typedef long cx_i64;
typedef unsigned long cx_u64;
typedef float cx_f32;
typedef double cx_f64;
typedef char *cx_ptr;

typedef struct cx_context {
  char *globals;
  int failure;
  int route; /* these two are for movable code */
  char *cells;
  const void *failure_sink;
} cx_context;

/* The loader points this at the library's cx_kernel_fail, which needs no sink. */
void (*cx_native_fail)(int code, const char *text, long number);
#define cx_kernel_fail(cx, ...) cx_native_fail(__VA_ARGS__)

#define CX_FROM_BITS(real, integer)                           \
  CX_ALWAYS_INLINE real cx_##real##_from_bits(integer bits) { \
    real value;                                               \
    memcpy(&value, &bits, sizeof value);                      \
    return value;                                             \
  }
CX_FROM_BITS(float, unsigned)
CX_FROM_BITS(double, unsigned long)

/* The plain ones write the global `signgam`, on which a team's threads would race. */
#define lgamma(x) lgamma_r(x, &(int){0})
#define lgammaf(x) lgammaf_r(x, &(int){0})

#define CX_REAL_PRIMITIVES(real, s)                                                                  \
  CX_ALWAYS_INLINE int cx_signbit##s(real x) { return signbit(x) != 0; }                             \
  CX_ALWAYS_INLINE real cx_frexp##s(real x, char *exponent) { return frexp##s(x, (int *)exponent); } \
  CX_ALWAYS_INLINE real cx_remquo##s(real x, real y, char *quotient) { return remquo##s(x, y, (int *)quotient); }
CX_REAL_PRIMITIVES(float, f)
CX_REAL_PRIMITIVES(double, )
CX_REAL_PRIMITIVES(long double, l)

#define cx_count_ones __builtin_popcount
#define cx_count_onesl __builtin_popcountl
#define cx_leading_zeros __builtin_clz
#define cx_leading_zerosl __builtin_clzl
#define cx_trailing_zeros __builtin_ctz
#define cx_trailing_zerosl __builtin_ctzl
#define cx_print_error(...) fprintf(stderr, __VA_ARGS__)

#define CX_ATOMIC_UPDATE(name, type, is_needed, next)                                                         \
  CX_ALWAYS_INLINE type name(char *at, type operand) {                                                        \
    type old;                                                                                                 \
    __atomic_load((type *)at, &old, __ATOMIC_RELAXED);                                                        \
    while (is_needed) {                                                                                       \
      type wanted = next;                                                                                     \
      if (__atomic_compare_exchange((type *)at, &old, &wanted, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) break; \
    }                                                                                                         \
    return old;                                                                                               \
  }
#define CX_ATOMICS(suffix, type)                                                                 \
  CX_ATOMIC_UPDATE(cx_atomic_min_##suffix, type, operand < old, operand)                         \
  CX_ATOMIC_UPDATE(cx_atomic_max_##suffix, type, operand > old, operand)                         \
  CX_ALWAYS_INLINE type cx_atomic_exchange_##suffix(char *at, type operand) {                    \
    type old;                                                                                    \
    __atomic_exchange((type *)at, &operand, &old, __ATOMIC_RELAXED);                             \
    return old;                                                                                  \
  }                                                                                              \
  CX_ALWAYS_INLINE type cx_atomic_cas_##suffix(char *at, type old, type wanted) {                \
    __atomic_compare_exchange((type *)at, &old, &wanted, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return old;                                                                                  \
  }
#define CX_ATOMIC_FETCH(op, suffix, type)                                   \
  CX_ALWAYS_INLINE type cx_atomic_##op##_##suffix(char *at, type operand) { \
    return __atomic_fetch_##op((type *)at, operand, __ATOMIC_RELAXED);      \
  }
#define CX_INTEGER_ATOMICS(suffix, type) \
  CX_ATOMIC_FETCH(add, suffix, type)     \
  CX_ATOMIC_FETCH(and, suffix, type)     \
  CX_ATOMIC_FETCH(or, suffix, type)      \
  CX_ATOMIC_FETCH(xor, suffix, type)     \
  CX_ATOMICS(suffix, type)
#define CX_REAL_ATOMICS(suffix, type)                              \
  CX_ATOMIC_UPDATE(cx_atomic_add_##suffix, type, 1, old + operand) \
  CX_ATOMICS(suffix, type)
CX_INTEGER_ATOMICS(int_, int)
CX_INTEGER_ATOMICS(uint_, unsigned)
CX_INTEGER_ATOMICS(long_, long)
CX_INTEGER_ATOMICS(ulong_, unsigned long)
CX_INTEGER_ATOMICS(llong_, long)
CX_INTEGER_ATOMICS(ullong_, unsigned long)
CX_REAL_ATOMICS(float_, float)
CX_REAL_ATOMICS(double_, double)

CX_FUNCTION long cx_clock_(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}
