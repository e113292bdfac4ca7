/* How the macros take a count: any number converts, and a pointer does not compile. */
#ifndef CEXEC_DETAIL_COUNT_H
#define CEXEC_DETAIL_COUNT_H

#include <cexec/detail/api.h>
#include <cexec/detail/preprocessor.h>

/* C turns a pointer into an integer with at most a warning, but never into a real. This one holds every 64-bit integer,
 * and the compiler's message shows its name. */
typedef long double cx_number_not_pointer_;

/* What a NaN becomes. It looks like a CX_IN, so the library refuses both in one test. */
#define CX_NOT_A_COUNT_ (-INT64_C(0x3a00000000000001))

/* Not static, so that a program's own external inline functions may call it. */
#define CX_ONLY_INLINE_ extern __inline__ __attribute__((__gnu_inline__, always_inline))

/* As C converts it, so a fraction is dropped and a size_t that went below zero is negative. Where C leaves the result
 * undefined, it is the nearest count. */
CX_ONLY_INLINE_ int64_t cx_count_of_real_(cx_number_not_pointer_ n) {
  const long double cx_limit_ = 9223372036854775808.0L; /* 2^63 */
  if (__builtin_isnan(n)) return CX_NOT_A_COUNT_;
  if (n > cx_limit_ && n <= 2 * cx_limit_) n -= 2 * cx_limit_;
  return n >= cx_limit_ ? INT64_MAX : n <= -cx_limit_ ? INT64_MIN : CX_CAST_(int64_t, n);
}

CX_ONLY_INLINE_ int64_t cx_count_of_signed_(long long n) { return n; }
CX_ONLY_INLINE_ int64_t cx_count_of_unsigned_(unsigned long long n) {
  return n == 1ULL << 63 ? INT64_MAX : CX_CAST_(int64_t, n);
}

/* An integer stays one, or a linter would take `n / 2` for a real that has lost its fraction. Without the __typeof__,
 * Clang would warn that an `n++` has no effect in the selection. */
/* clang-format off */
#define cx_count_of_(n)                                                             \
  (__extension__ _Generic((__typeof__((n) + 0LL))0, long long: cx_count_of_signed_, \
                          unsigned long long: cx_count_of_unsigned_, default: cx_count_of_real_))(n)
/* clang-format on */
#define cx_size_of_(n) ((__SIZE_TYPE__)cx_count_of_(n)) /* a program may hide size_t */

/* Calls the macro `apart` if there are `arity` arguments. The preprocessor sees more when it splits a compound literal
 * at its commas, and then the function `whole` gets them. The comma in CX_NO_MORE_ is what makes `apart` fourth. */
#define CX_COUNTED_(arity, apart, whole, ...) \
  CX_ROUTE_##arity##_(apart, whole, __VA_ARGS__, CX_NO_MORE_, ~, ~, ~, ~, ~, ~, ~)(__VA_ARGS__)
#define CX_NO_MORE_ ~, ~
#define CX_ROUTE_1_(apart, whole, _1, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_2_(apart, whole, _1, _2, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_3_(apart, whole, _1, _2, _3, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_4_(apart, whole, _1, _2, _3, _4, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_5_(apart, whole, _1, _2, _3, _4, _5, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_6_(apart, whole, _1, _2, _3, _4, _5, _6, next, ...) CX_FOURTH_(~, next, apart, whole, ~)
#define CX_ROUTE_7_(apart, whole, _1, _2, _3, _4, _5, _6, _7, next, ...) CX_FOURTH_(~, next, apart, whole, ~)

#endif
