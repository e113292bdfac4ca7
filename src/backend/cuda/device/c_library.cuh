namespace cx_exact {
#include "exact_math.h"
}

// What kernel text may use of C's library. User code is nested in this namespace, so these declarations hide CUDA's
// overloads, and the user's own names hide both.
namespace cx_c {

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using int_least8_t = int8_t;
using int_least16_t = int16_t;
using int_least32_t = int32_t;
using int_least64_t = int64_t;
using uint_least8_t = uint8_t;
using uint_least16_t = uint16_t;
using uint_least32_t = uint32_t;
using uint_least64_t = uint64_t;
using int_fast8_t = int8_t;
using int_fast16_t = long;
using int_fast32_t = long;
using int_fast64_t = long;
using uint_fast8_t = uint8_t;
using uint_fast16_t = unsigned long;
using uint_fast32_t = unsigned long;
using uint_fast64_t = unsigned long;
using intptr_t = long;
using uintptr_t = unsigned long;
using intmax_t = long;
using uintmax_t = unsigned long;
using size_t = unsigned long;
using ssize_t = long;
using ptrdiff_t = long;
using float_t = float;
using double_t = double;

// Ends the stand-in for a variable or function that a header declares but a GPU cannot have.
#define cx_host_only = delete

// Lets any type stand before a name, as typeof does.
template <class T> using cx_type = T;
#define cx_literal(...) cx_type<__VA_ARGS__>

template <class T> struct cx_without_const { using type = T; };
template <class T> struct cx_without_const<const T> { using type = T; };
template <class T> using cx_mutable = typename cx_without_const<T>::type;

template <class T> struct cx_referent { using type = T; };
template <class T> struct cx_referent<T &> { using type = T; };
#define cx_typeof(...) cx_referent<decltype(__VA_ARGS__)>::type

// ---- <math.h>: in C these take doubles, whatever they are given ----

#define CX_UNARY(result, name) \
  inline result name(double x) { return ::name(x); }
#define CX_BINARY(name, second) \
  inline double name(double x, second y) { return ::name(x, y); }
#define CX_EXACT(name)                                            \
  inline double name(double x) { return cx_exact::cx_##name(x); } \
  inline float name##f(float x) { return cx_exact::cx_##name##f(x); }
#define CX_EXACT_BINARY(name)                                                  \
  inline double name(double x, double y) { return cx_exact::cx_##name(x, y); } \
  inline float name##f(float x, float y) { return cx_exact::cx_##name##f(x, y); }

// clang-format off
CX_UNARY(double, acos)  CX_UNARY(double, acosh)  CX_UNARY(double, asin)   CX_UNARY(double, asinh)
CX_UNARY(double, atan)  CX_UNARY(double, atanh)  CX_EXACT(cbrt)           CX_UNARY(double, ceil)
CX_UNARY(double, cos)   CX_UNARY(double, cosh)   CX_UNARY(double, erf)    CX_UNARY(double, erfc)
CX_UNARY(double, exp)   CX_EXACT(exp2)           CX_EXACT(exp10)          CX_UNARY(double, expm1)
CX_UNARY(double, fabs)  CX_UNARY(double, floor)  CX_UNARY(double, lgamma) CX_UNARY(double, log)
CX_EXACT(log10)         CX_UNARY(double, log1p)  CX_EXACT(log2)           CX_UNARY(double, logb)
CX_UNARY(double, rint)  CX_UNARY(double, round)  CX_UNARY(double, sin)    CX_UNARY(double, sinh)
CX_UNARY(double, sqrt)  CX_UNARY(double, tan)    CX_UNARY(double, tanh)   CX_UNARY(double, tgamma)
CX_UNARY(double, trunc) CX_UNARY(double, j0)     CX_UNARY(double, j1)     CX_UNARY(double, nearbyint)
CX_UNARY(double, y0)    CX_UNARY(double, y1)     CX_UNARY(int, ilogb)     CX_UNARY(long, lrint)
CX_UNARY(long, lround)  CX_UNARY(long long, llrint) CX_UNARY(long long, llround)

CX_BINARY(atan2, double)  CX_BINARY(copysign, double)  CX_BINARY(fdim, double)      CX_BINARY(fmax, double)
CX_BINARY(fmin, double)   CX_BINARY(fmod, double)      CX_EXACT_BINARY(hypot)       CX_BINARY(nextafter, double)
CX_EXACT_BINARY(pow)      CX_BINARY(remainder, double) CX_BINARY(frexp, int *)      CX_BINARY(ldexp, int)
CX_BINARY(modf, double *) CX_BINARY(scalbn, int)       CX_BINARY(scalbln, long)

inline double fma(double x, double y, double z) { return ::fma(x, y, z); }
// clang-format on
inline double remquo(double x, double y, int *quotient) { return ::remquo(x, y, quotient); }
inline double jn(int n, double x) { return ::jn(n, x); }
inline double yn(int n, double x) { return ::yn(n, x); }
inline int abs(int x) { return ::abs(x); }
inline long imaxabs(long x) { return ::labs(x); }

// C has neither, so they would stand in for a function or macro of the host's that may mean something else.
void min(...) = delete;
void max(...) = delete;

#undef CX_UNARY
#undef CX_BINARY
#undef CX_EXACT
#undef CX_EXACT_BINARY

// ---- What the macros of <math.h> expand to. __builtin_NAME is renamed to cx_builtin_NAME. ----

constexpr double cx_builtin_inf() { return __builtin_bit_cast(double, 0x7ffULL << 52); }
constexpr float cx_builtin_inff() { return __builtin_bit_cast(float, 0xffU << 23); }
constexpr double cx_builtin_huge_val() { return cx_builtin_inf(); }
constexpr float cx_builtin_huge_valf() { return cx_builtin_inff(); }
constexpr double cx_builtin_nan(const char *) { return __builtin_bit_cast(double, 0xfffULL << 51); }
constexpr float cx_builtin_nanf(const char *) { return __builtin_bit_cast(float, 0x1ffU << 22); }

inline int cx_builtin_isnan(double x) { return x != x; }
inline int cx_builtin_isinf(double x) { return fabs(x) == cx_builtin_inf(); }
inline int cx_builtin_isinf_sign(double x) { return cx_builtin_isinf(x) ? (x < 0 ? -1 : 1) : 0; }
inline int cx_builtin_isfinite(double x) { return fabs(x) < cx_builtin_inf(); }
// Not by a 64-bit comparison, for which ptxas 13.0 turns a negated argument into a negated integer.
inline int cx_builtin_signbit(double x) { return __double2hiint(x) < 0; }
inline int cx_builtin_signbit(float x) { return __float_as_int(x) < 0; }
inline int cx_builtin_isnormal(double x) { return cx_builtin_isfinite(x) && fabs(x) >= 0x1p-1022; }
inline int cx_builtin_isnormal(float x) { return cx_builtin_isfinite(x) && fabsf(x) >= 0x1p-126f; }

template <class T> int cx_builtin_fpclassify(int nan, int infinite, int normal, int subnormal, int zero, T x) {
  if (cx_builtin_isnan(x)) return nan;
  if (cx_builtin_isinf(x)) return infinite;
  return cx_builtin_isnormal(x) ? normal : x == 0 ? zero : subnormal;
}

// Under -Os, glibc's fpclassify picks one of these by the size of its argument.
inline int __fpclassify(double x) { return cx_builtin_fpclassify(0, 1, 4, 3, 2, x); }
inline int __fpclassifyf(float x) { return cx_builtin_fpclassify(0, 1, 4, 3, 2, x); }

template <class A, class B> int cx_builtin_isgreater(A a, B b) { return a > b; }
template <class A, class B> int cx_builtin_isgreaterequal(A a, B b) { return a >= b; }
template <class A, class B> int cx_builtin_isless(A a, B b) { return a < b; }
template <class A, class B> int cx_builtin_islessequal(A a, B b) { return a <= b; }
template <class A, class B> int cx_builtin_islessgreater(A a, B b) { return a < b || a > b; }
inline int cx_builtin_isunordered(double a, double b) { return a != a || b != b; }

inline int cx_builtin_popcount(unsigned x) { return __popc(x); }
inline int cx_builtin_popcountl(unsigned long x) { return __popcll(x); }
inline int cx_builtin_popcountll(unsigned long long x) { return __popcll(x); }
inline int cx_builtin_clz(unsigned x) { return __clz(x); }
inline int cx_builtin_clzl(unsigned long x) { return __clzll(x); }
inline int cx_builtin_clzll(unsigned long long x) { return __clzll(x); }
inline int cx_builtin_ctz(unsigned x) { return __ffs(x) - 1; }
inline int cx_builtin_ctzl(unsigned long x) { return __ffsll(x) - 1; }
inline int cx_builtin_ctzll(unsigned long long x) { return __ffsll(x) - 1; }
constexpr long cx_builtin_expect(long value, long) { return value; }
inline void cx_builtin_unreachable() { __builtin_unreachable(); }
#define cx_builtin_offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

// ---- cx_atomic_add, _min and _max ----

// The types that CUDA's atomics take: for a sum, for an order, and for the bits.
template <class T, class Sum, class Order, class Bits> struct cx_atomic_types {
  using value = T;
  using sum = Sum;
  using order = Order;
  using bits = Bits;
};
template <class T> struct cx_atomic : cx_atomic_types<T, T, T, unsigned> {};
template <class T, class Order>
using cx_atomic_wide = cx_atomic_types<T, unsigned long long, Order, unsigned long long>;
template <> struct cx_atomic<long> : cx_atomic_wide<long, long long> {};
template <> struct cx_atomic<long long> : cx_atomic_wide<long long, long long> {};
template <> struct cx_atomic<unsigned long> : cx_atomic_wide<unsigned long, unsigned long long> {};
template <> struct cx_atomic<unsigned long long> : cx_atomic_wide<unsigned long long, unsigned long long> {};
template <> struct cx_atomic<double> : cx_atomic_types<double, double, double, unsigned long long> {};

// A GPU faults on an atomic access to a local variable.
template <class T> T cx_exchange_local(T *p, T value) {
  const T old = *p;
  *p = value;
  return old;
}

template <class T> T cx_atomic_add_(T *p, typename cx_atomic<T>::value value) {
  using sum = typename cx_atomic<T>::sum;
  if (__isLocal(p)) return cx_exchange_local<T>(p, (sum)*p + (sum)value);
  return atomicAdd((sum *)p, (sum)value);
}

template <bool Least, class T> T cx_atomic_extreme(T *p, T value) {
  using order = typename cx_atomic<T>::order;
  using bits = typename cx_atomic<T>::bits;
  const auto beats = [=](T old) { return Least ? value < old : value > old; };
  if (__isLocal(p)) return cx_exchange_local(p, beats(*p) ? value : *p);
  if constexpr (T(0.5) == 0) {
    return Least ? atomicMin((order *)p, (order)value) : atomicMax((order *)p, (order)value);
  } else {
    bits seen = *(volatile bits *)p;
    while (beats(__builtin_bit_cast(T, seen))) {
      const bits expected = seen;
      seen = atomicCAS((bits *)p, expected, __builtin_bit_cast(bits, value));
      if (seen == expected) break;
    }
    return __builtin_bit_cast(T, seen);
  }
}

template <class T> T cx_atomic_min_(T *p, typename cx_atomic<T>::value v) { return cx_atomic_extreme<true>(p, v); }
template <class T> T cx_atomic_max_(T *p, typename cx_atomic<T>::value v) { return cx_atomic_extreme<false>(p, v); }

// For the tracer's marks.
inline int64_t cx_clock_() {
  int64_t nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds)::"memory");
  return nanoseconds;
}

} // namespace cx_c
