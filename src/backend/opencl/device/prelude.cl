/* What emitted kernels need from OpenCL C. lang/emit/prelude.h is the same for a C compiler. */
#define CX_FUNCTION static inline
#define CX_ALWAYS_INLINE CX_GPU_INLINE
#define CX_NEVER_INLINE static __attribute__((noinline))
#define CX_UNROLL _Pragma("unroll")
#define CX_UNROLL_BY_16
#define CX_STATIC_DATA static __global
#define CX_CONST_UNLESS_LINKED
#define CX_UNLESS_LINKED(pointer) 0
#define CX_COPIED_IN_A_LOOP(type)
#define CX_LONG_DOUBLE(digits) digits

/* OpenCL has no option that turns off the assumptions about aliasing. */
#define CX_ANY_TYPE __attribute__((may_alias))
#define CX_ALIGNED(bytes) __attribute__((aligned(bytes))) CX_ANY_TYPE

typedef short CX_ANY_TYPE cx_i16;
typedef ushort CX_ANY_TYPE cx_u16;
typedef int CX_ANY_TYPE cx_i32;
typedef uint CX_ANY_TYPE cx_u32;
typedef long CX_ANY_TYPE cx_i64;
typedef ulong CX_ANY_TYPE cx_u64;
typedef float CX_ANY_TYPE cx_f32;
typedef double CX_ANY_TYPE cx_f64;
typedef char *CX_ANY_TYPE cx_ptr;
#ifdef __SIZEOF_INT128__
typedef __int128 cx_int128;
typedef unsigned __int128 cx_uint128;
#else /* so that the compiler's message says why */
#define cx_int128 this_device_has_no_int128
#define cx_uint128 this_device_has_no_int128
#endif
typedef double cx_long_double; /* only for constants, and for what is computed from them */

typedef struct cx_context {
  char *globals;
  int failure;
  int route;
  char *cells;
  const void *failure_sink;
} cx_context;

CX_ALWAYS_INLINE void *cx_copy_bytes(void *to, const void *from, ulong count) {
  __builtin_memcpy(to, from, count);
  return to;
}

CX_ALWAYS_INLINE void *cx_set_bytes(void *to, int value, ulong count) {
  __builtin_memset(to, value, count);
  return to;
}

#define memcpy cx_copy_bytes
#define memset cx_set_bytes

/* ---- Numbers ---- */

#define cx_float_from_bits(bits) as_float((uint)(bits))
#define cx_double_from_bits(bits) as_double((ulong)(bits))

#define cx_count_ones(x) popcount((uint)(x))
#define cx_count_onesl(x) popcount((ulong)(x))
#define cx_leading_zeros(x) clz((uint)(x))
#define cx_leading_zerosl(x) clz((ulong)(x))
CX_ALWAYS_INLINE int cx_trailing_zeros(uint x) { return popcount(~x & (x - 1)); }
CX_ALWAYS_INLINE int cx_trailing_zerosl(ulong x) { return popcount(~x & (x - 1)); }

/* OpenCL C overloads one name for both types. */
#define CX_UNARY(name) \
  CX_ALWAYS_INLINE float name##f(float x) { return name(x); }
#define CX_BINARY(name) \
  CX_ALWAYS_INLINE float name##f(float x, float y) { return name(x, y); }

/* clang-format off */
CX_UNARY(acos) CX_UNARY(acosh) CX_UNARY(asin) CX_UNARY(asinh) CX_UNARY(atan) CX_UNARY(atanh) CX_UNARY(cbrt)
CX_UNARY(ceil) CX_UNARY(cos) CX_UNARY(cosh) CX_UNARY(erf) CX_UNARY(erfc) CX_UNARY(exp) CX_UNARY(exp2)
CX_UNARY(exp10) CX_UNARY(expm1) CX_UNARY(fabs) CX_UNARY(floor) CX_UNARY(log) CX_UNARY(lgamma) CX_UNARY(log10)
CX_UNARY(log1p) CX_UNARY(log2) CX_UNARY(logb) CX_UNARY(rint) CX_UNARY(round) CX_UNARY(sin) CX_UNARY(sinh)
CX_UNARY(sqrt) CX_UNARY(tan) CX_UNARY(tanh) CX_UNARY(tgamma) CX_UNARY(trunc)
CX_BINARY(atan2) CX_BINARY(copysign) CX_BINARY(fdim) CX_BINARY(fmax) CX_BINARY(fmin)
CX_BINARY(fmod) CX_BINARY(hypot) CX_BINARY(pow) CX_BINARY(nextafter) CX_BINARY(remainder)
CX_ALWAYS_INLINE float fmaf(float x, float y, float z) { return fma(x, y, z); }
/* clang-format on */
CX_ALWAYS_INLINE float ldexpf(float x, int n) { return ldexp(x, n); }
CX_ALWAYS_INLINE int ilogbf(float x) { return ilogb(x); }
CX_ALWAYS_INLINE float frexpf(float x, __private int *exponent) { return frexp(x, exponent); }

#define CX_REAL_PRIMITIVES(real, s)                                                                   \
  CX_ALWAYS_INLINE real nearbyint##s(real x) { return rint(x); }                                      \
  CX_ALWAYS_INLINE real scalbn##s(real x, int n) { return ldexp(x, n); }                              \
  CX_ALWAYS_INLINE real scalbln##s(real x, long n) { return ldexp(x, (int)clamp(n, -9999L, 9999L)); } \
  CX_ALWAYS_INLINE long lrint##s(real x) { return (long)rint(x); }                                    \
  CX_ALWAYS_INLINE long llrint##s(real x) { return (long)rint(x); }                                   \
  CX_ALWAYS_INLINE long lround##s(real x) { return (long)round(x); }                                  \
  CX_ALWAYS_INLINE long llround##s(real x) { return (long)round(x); }                                 \
  CX_ALWAYS_INLINE int cx_signbit##s(real x) { return signbit(x); }                                   \
  CX_ALWAYS_INLINE real cx_frexp##s(real x, char *exponent) {                                         \
    int own;                                                                                          \
    const real fraction = frexp(x, &own);                                                             \
    *(cx_i32 *)exponent = own;                                                                        \
    return fraction;                                                                                  \
  }                                                                                                   \
  CX_ALWAYS_INLINE real cx_remquo##s(real x, real y, char *quotient) {                                \
    int own;                                                                                          \
    const real rest = remquo(x, y, &own);                                                             \
    *(cx_i32 *)quotient = own;                                                                        \
    return rest;                                                                                      \
  }
CX_REAL_PRIMITIVES(float, f)
CX_REAL_PRIMITIVES(double, )

#include "exact_names.h"

/* ---- Atomics. Those of OpenCL 1.2 work everywhere, but need to know the kind of memory, and take no local variable.
 * ---- */

#define CX_ATOMIC(name, T, function, next)                                          \
  CX_ALWAYS_INLINE T name(char *at, T value) {                                      \
    if (is_in_device_memory(at)) return function((volatile __global T *)at, value); \
    if (is_in_block_memory(at)) return function((volatile __local T *)at, value);   \
    const T old = *(volatile T *)at;                                                \
    *(volatile T *)at = next;                                                       \
    return old;                                                                     \
  }

/* With the start of the functions' names. */
#define CX_INTEGER_ATOMICS(name, T, atomic)                                                           \
  CX_ATOMIC(cx_atomic_add_##name, T, atomic##_add, (T)((ulong)old + value))                           \
  CX_ATOMIC(cx_atomic_min_##name, T, atomic##_min, min(old, value))                                   \
  CX_ATOMIC(cx_atomic_max_##name, T, atomic##_max, max(old, value))                                   \
  CX_ATOMIC(cx_atomic_and_##name, T, atomic##_and, old &value)                                        \
  CX_ATOMIC(cx_atomic_or_##name, T, atomic##_or, old | value)                                         \
  CX_ATOMIC(cx_atomic_xor_##name, T, atomic##_xor, old ^ value)                                       \
  CX_ATOMIC(cx_atomic_exchange_##name, T, atomic##_xchg, value)                                       \
  CX_ALWAYS_INLINE T cx_atomic_cas_##name(char *at, T expected, T value) {                            \
    if (is_in_device_memory(at)) return atomic##_cmpxchg((volatile __global T *)at, expected, value); \
    if (is_in_block_memory(at)) return atomic##_cmpxchg((volatile __local T *)at, expected, value);   \
    const T old = *(volatile T *)at;                                                                  \
    if (old == expected) *(volatile T *)at = value;                                                   \
    return old;                                                                                       \
  }

CX_INTEGER_ATOMICS(int_, cx_i32, atomic)
CX_INTEGER_ATOMICS(uint_, cx_u32, atomic)
CX_INTEGER_ATOMICS(long_, cx_i64, atom)
CX_INTEGER_ATOMICS(ulong_, cx_u64, atom)
CX_INTEGER_ATOMICS(llong_, cx_i64, atom)
CX_INTEGER_ATOMICS(ullong_, cx_u64, atom)

#define CX_ATOMIC_UPDATE(name, T, bits, is_needed, next)                                                             \
  CX_ALWAYS_INLINE T name(char *at, T value) {                                                                       \
    typedef bits CX_ANY_TYPE any_bits;                                                                               \
    for (bits seen = *(volatile any_bits *)at;;) {                                                                   \
      const T old = as_##T(seen);                                                                                    \
      if (!(is_needed) || (seen = cx_atomic_cas_##bits##_(at, seen, as_##bits(next))) == as_##bits(old)) return old; \
    }                                                                                                                \
  }

/* Where N threads add to one number, exchanges take N * N tries. */
#ifdef __NV_CL_C_VERSION
#define CX_NATIVE_ADD(T, suffix, kind)                                                                              \
  CX_ALWAYS_INLINE T cx_atomic_add_##T##_(char *at, T value) {                                                      \
    T old;                                                                                                          \
    if (is_in_device_memory(at) || is_in_block_memory(at))                                                          \
      __asm__ volatile("atom.add." suffix " %0, [%1], %2;" : "=" kind(old) : "l"((u64)at), kind(value) : "memory"); \
    else *(volatile T *)at = (old = *(volatile T *)at) + value;                                                     \
    return old;                                                                                                     \
  }
CX_NATIVE_ADD(float, "f32", "f")
CX_NATIVE_ADD(double, "f64", "d")
#else
CX_ATOMIC_UPDATE(cx_atomic_add_float_, float, uint, true, old + value)
CX_ATOMIC_UPDATE(cx_atomic_add_double_, double, ulong, true, old + value)
#endif

#define CX_REAL_ATOMICS(T, bits)                                                       \
  CX_ATOMIC_UPDATE(cx_atomic_min_##T##_, T, bits, value < old, value)                  \
  CX_ATOMIC_UPDATE(cx_atomic_max_##T##_, T, bits, value > old, value)                  \
  CX_ALWAYS_INLINE T cx_atomic_exchange_##T##_(char *at, T value) {                    \
    return as_##T(cx_atomic_exchange_##bits##_(at, as_##bits(value)));                 \
  }                                                                                    \
  CX_ALWAYS_INLINE T cx_atomic_cas_##T##_(char *at, T expected, T value) {             \
    return as_##T(cx_atomic_cas_##bits##_(at, as_##bits(expected), as_##bits(value))); \
  }

CX_REAL_ATOMICS(float, uint)
CX_REAL_ATOMICS(double, ulong)
