/* The built-in reducers. A reducer named R supplies cx_identity_R(a pointer to the type, not read) and cx_combine_R(a,
 * b). */
#ifndef CEXEC_DETAIL_REDUCER_H
#define CEXEC_DETAIL_REDUCER_H

#include <cexec/detail/descriptor.h>
#include <cexec/detail/slips.h>

#include <limits.h>

CX_MAKE_KNOWN_(reducer, CX_SUM)
CX_MAKE_KNOWN_(reducer, CX_PRODUCT)
CX_MAKE_KNOWN_(reducer, CX_MIN)
CX_MAKE_KNOWN_(reducer, CX_MAX)

/* A type that each takes, named as for a CX_REDUCER. */
typedef int cx_element_of_CX_SUM_, cx_element_of_CX_PRODUCT_, cx_element_of_CX_MIN_, cx_element_of_CX_MAX_;

#define cx_identity_CX_SUM(like) 0
#define cx_combine_CX_SUM(a, b) ((a) + (b))

#define cx_identity_CX_PRODUCT(like) 1
#define cx_combine_CX_PRODUCT(a, b) ((a) * (b))

/* clang-format off */
#define CX_IS_NAN_(x) __builtin_isnan(_Generic((x), float: (x), double: (x), long double: (x), default: 0.0))

#define cx_identity_CX_MIN(like)                                                                             \
  _Generic(*(like), _Bool: 1, char: CHAR_MAX, signed char: SCHAR_MAX, unsigned char: UCHAR_MAX,               \
           short: SHRT_MAX, unsigned short: USHRT_MAX, int: INT_MAX, unsigned: UINT_MAX, long: LONG_MAX,     \
           unsigned long: ULONG_MAX, long long: LLONG_MAX, unsigned long long: ULLONG_MAX,                   \
           float: __builtin_inff(), double: __builtin_inf(), long double: __builtin_infl())
#define cx_combine_CX_MIN(a, b) ((b) < (a) || CX_IS_NAN_(b) ? (b) : (a))

#define cx_identity_CX_MAX(like)                                                                             \
  _Generic(*(like), _Bool: 0, char: CHAR_MIN, signed char: SCHAR_MIN, unsigned char: 0,                       \
           short: SHRT_MIN, unsigned short: 0, int: INT_MIN, unsigned: 0, long: LONG_MIN,                    \
           unsigned long: 0, long long: LLONG_MIN, unsigned long long: 0,                                    \
           float: -__builtin_inff(), double: -__builtin_inf(), long double: -__builtin_infl())
#define cx_combine_CX_MAX(a, b) ((b) > (a) || CX_IS_NAN_(b) ? (b) : (a))
/* clang-format on */

/* Whether a reducer can take `value`. A struct needs a CX_REDUCER of its type, and complex numbers have no order. */
#define CX_SUITS_(op, value) CX_CASE_(CX_SUITS_, op##_, CX_SUITS_OWN_)(op, value)
#define CX_SUITS_CX_SUM_ ~, CX_SUITS_NUMBER_
#define CX_SUITS_CX_PRODUCT_ ~, CX_SUITS_NUMBER_
#define CX_SUITS_CX_MIN_ ~, CX_SUITS_REAL_
#define CX_SUITS_CX_MAX_ ~, CX_SUITS_REAL_
/* clang-format off */
#define CX_UNPROMOTED_(value) _Generic(value, float: 0.0, default: value) /* for -Wdouble-promotion */
/* clang-format on */
#define CX_IS_LIKE_(value, type) (__builtin_classify_type(CX_UNPROMOTED_(value)) == __builtin_classify_type(*(type *)0))
#define CX_SUITS_NUMBER_(op, value) (!CX_IS_LIKE_(value, cx_range) && !CX_IS_LIKE_(value, void *))
#define CX_SUITS_REAL_(op, value) (CX_SUITS_NUMBER_(op, value) && !CX_IS_LIKE_(value, float _Complex))
#define CX_SUITS_OWN_(op, value)                                             \
  (__builtin_types_compatible_p(__typeof__(value), cx_element_of_##op##_) || \
   !(CX_IS_LIKE_(value, cx_range) || CX_IS_LIKE_(*(cx_element_of_##op##_ *)0, cx_range)))

/* What a partial result becomes when an iteration has changed it from `before` to `after`. Under CX_MIN and CX_MAX a
 * NaN stays: `most = most > x ? most : x` would drop it at the next iteration, and with it all that came earlier. */
#define CX_AFTER_ITERATION_(op, before, after) CX_SECOND_(CX_AFTER_##op##_, CX_TAKE_AFTER_, ~)(before, after)
#define CX_AFTER_CX_MIN_ ~, CX_KEEP_NAN_
#define CX_AFTER_CX_MAX_ ~, CX_KEEP_NAN_
#define CX_TAKE_AFTER_(before, after) (after)
#define CX_KEEP_NAN_(before, after) (CX_IS_NAN_(before) ? (before) : (after))

#endif
