// What emitted kernels need from CUDA. lang/emit/prelude.h is the same for a C compiler.
#define CX_FUNCTION static inline
#define CX_ALWAYS_INLINE static __forceinline__
#define CX_NEVER_INLINE static __noinline__
#define CX_UNROLL _Pragma("unroll")
#define CX_UNROLL_BY_16 _Pragma("unroll 16")
#define CX_STATIC_DATA static __device__
#define CX_CONST_UNLESS_LINKED const
#define CX_UNLESS_LINKED(pointer) pointer
#define CX_ALIGNED(bytes) __attribute__((aligned(bytes)))
#define CX_LONG_DOUBLE(digits) digits

using cx_int128 = __int128;
using cx_uint128 = unsigned __int128;
using cx_long_double = double; // only for constants, and for what is computed from them

using cx_i16 = short;
using cx_u16 = unsigned short;
using cx_i32 = int;
using cx_u32 = unsigned;
using cx_i64 = long;
using cx_u64 = unsigned long;
using cx_f32 = float;
using cx_f64 = double;
using cx_ptr = char *;

struct cx_context {
  char *globals;
  int failure;
  int route;
  char *cells;
  const void *failure_sink; // for the cx_kernel_fail of backend/gpu/device/failure.hpp
};

// The library's own device code passes typed pointers to emitted functions.
template <class T> T cx_argument(T value) { return value; }
template <class T> char *cx_argument(T *pointer) { return (char *)pointer; }

// ---- Numbers ----

CX_ALWAYS_INLINE float cx_float_from_bits(unsigned bits) { return __builtin_bit_cast(float, bits); }
CX_ALWAYS_INLINE double cx_double_from_bits(unsigned long bits) { return __builtin_bit_cast(double, bits); }

// Not by a 64-bit comparison, for which ptxas 13.0 turns a negated argument into a negated integer.
CX_ALWAYS_INLINE int cx_signbit(double x) { return __double2hiint(x) < 0; }
CX_ALWAYS_INLINE int cx_signbitf(float x) { return __float_as_int(x) < 0; }

#define cx_frexp(x, exponent) frexp(x, (int *)(exponent))
#define cx_frexpf(x, exponent) frexpf(x, (int *)(exponent))
#define cx_remquo(x, y, quotient) remquo(x, y, (int *)(quotient))
#define cx_remquof(x, y, quotient) remquof(x, y, (int *)(quotient))

#define cx_count_ones __popc
#define cx_count_onesl __popcll
#define cx_leading_zeros __clz
#define cx_leading_zerosl __clzll
#define cx_trailing_zeros(x) __clz(__brev(x))
#define cx_trailing_zerosl(x) __clzll(__brevll(x))

#include "exact_names.h"

// ---- Atomics. A GPU faults on an atomic access to a local variable. ----

template <class T> T cx_exchange_local(char *at, T value) {
  const T old = *(T *)at;
  *(T *)at = value;
  return old;
}

template <class T> T cx_atomic_sum(char *at, T value) {
  return __isLocal(at) ? cx_exchange_local<T>(at, *(T *)at + value) : atomicAdd((T *)at, value);
}

template <bool Least, class T, class Bits> T cx_atomic_extreme(char *at, T value) {
  const auto beats = [=](T old) { return Least ? value < old : value > old; };
  if (__isLocal(at)) return cx_exchange_local(at, beats(*(T *)at) ? value : *(T *)at);
  if constexpr (T(0.5) == 0) {
    return Least ? atomicMin((T *)at, value) : atomicMax((T *)at, value);
  } else {
    Bits seen = *(volatile Bits *)at;
    while (beats(__builtin_bit_cast(T, seen))) {
      const Bits expected = seen;
      seen = atomicCAS((Bits *)at, expected, __builtin_bit_cast(Bits, value));
      if (seen == expected) break;
    }
    return __builtin_bit_cast(T, seen);
  }
}

template <class T, class Bits> T cx_atomic_swap(char *at, T value) {
  if (__isLocal(at)) return cx_exchange_local(at, value);
  return __builtin_bit_cast(T, atomicExch((Bits *)at, __builtin_bit_cast(Bits, value)));
}

template <class T, class Bits> T cx_atomic_swap_if(char *at, T expected, T value) {
  const Bits wanted = __builtin_bit_cast(Bits, expected);
  if (__isLocal(at)) return cx_exchange_local(at, __builtin_bit_cast(Bits, *(T *)at) == wanted ? value : *(T *)at);
  return __builtin_bit_cast(T, atomicCAS((Bits *)at, wanted, __builtin_bit_cast(Bits, value)));
}

// With the types that CUDA's atomics take: for an order, for a sum, and for the bits.
#define CX_ATOMICS(name, T, Sum, Bits)                                                                                \
  CX_ALWAYS_INLINE T cx_atomic_add_##name(char *at, T value) { return cx_atomic_sum<Sum>(at, value); }                \
  CX_ALWAYS_INLINE T cx_atomic_min_##name(char *at, T value) { return cx_atomic_extreme<true, T, Bits>(at, value); }  \
  CX_ALWAYS_INLINE T cx_atomic_max_##name(char *at, T value) { return cx_atomic_extreme<false, T, Bits>(at, value); } \
  CX_ALWAYS_INLINE T cx_atomic_exchange_##name(char *at, T value) { return cx_atomic_swap<T, Bits>(at, value); }      \
  CX_ALWAYS_INLINE T cx_atomic_cas_##name(char *at, T old, T value) {                                                 \
    return cx_atomic_swap_if<T, Bits>(at, old, value);                                                                \
  }

#define CX_BITWISE_ATOMIC(name, T, Bits, op, function)                                                         \
  CX_ALWAYS_INLINE T name(char *at, T value) {                                                                 \
    return __isLocal(at) ? cx_exchange_local<T>(at, *(T *)at op value) : (T)function((Bits *)at, (Bits)value); \
  }

#define CX_INTEGER_ATOMICS(name, T, Bits)                        \
  CX_ATOMICS(name, T, Bits, Bits)                                \
  CX_BITWISE_ATOMIC(cx_atomic_and_##name, T, Bits, &, atomicAnd) \
  CX_BITWISE_ATOMIC(cx_atomic_or_##name, T, Bits, |, atomicOr)   \
  CX_BITWISE_ATOMIC(cx_atomic_xor_##name, T, Bits, ^, atomicXor)

CX_INTEGER_ATOMICS(int_, int, unsigned)
CX_INTEGER_ATOMICS(uint_, unsigned, unsigned)
CX_INTEGER_ATOMICS(long_, long long, unsigned long long)
CX_INTEGER_ATOMICS(ulong_, unsigned long long, unsigned long long)
CX_INTEGER_ATOMICS(llong_, long long, unsigned long long)
CX_INTEGER_ATOMICS(ullong_, unsigned long long, unsigned long long)
CX_ATOMICS(float_, float, float, unsigned)
CX_ATOMICS(double_, double, double, unsigned long long)

// ---- The rest ----

// A GPU has one stream for output.
#define cx_print_error printf

CX_FUNCTION long cx_clock_() {
  long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
  return nanoseconds;
}
