/* The CPU side of cx_atomic_add, _min and _max. They are relaxed: the end of the kernel orders them. */
#ifndef CEXEC_DETAIL_ATOMIC_H
#define CEXEC_DETAIL_ATOMIC_H

#include <cexec/detail/api.h>

/* A function that cannot be called, since its result is incomplete. The compiler's error quotes the name. */
#define CX_UNSUITABLE_ATOMIC_ \
  (struct cx_atomics_take_only_32_or_64_bit_integers_float_or_double(*)(const volatile void *, ...))0

/* clang-format off */
#define CX_ATOMIC_(op, p)                                                                  \
  _Generic(*(p), unsigned: cx_atomic_##op##_uint_, long: cx_atomic_##op##_long_,           \
           unsigned long: cx_atomic_##op##_ulong_, long long: cx_atomic_##op##_llong_,     \
           unsigned long long: cx_atomic_##op##_ullong_, float: cx_atomic_##op##_float_,   \
           double: cx_atomic_##op##_double_, int: cx_atomic_##op##_int_,                   \
           default: CX_UNSUITABLE_ATOMIC_)
/* clang-format on */

#define CX_ATOMIC_UPDATE_(name, type, needed, next)                                                     \
  static inline CX_UNUSED_ type name(__typeof__(type) *p, type operand) {                               \
    type old;                                                                                           \
    __atomic_load(p, &old, __ATOMIC_RELAXED);                                                           \
    while (needed) {                                                                                    \
      type wanted = next;                                                                               \
      if (__atomic_compare_exchange(p, &old, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) break; \
    }                                                                                                   \
    return old;                                                                                         \
  }

#define CX_ATOMIC_EXTREMES_(suffix, type)                                 \
  CX_ATOMIC_UPDATE_(cx_atomic_min_##suffix, type, operand < old, operand) \
  CX_ATOMIC_UPDATE_(cx_atomic_max_##suffix, type, operand > old, operand)

#define CX_ATOMIC_INTEGER_(suffix, type)                                                    \
  static inline CX_UNUSED_ type cx_atomic_add_##suffix(__typeof__(type) *p, type operand) { \
    return __atomic_fetch_add(p, operand, __ATOMIC_RELAXED);                                \
  }                                                                                         \
  CX_ATOMIC_EXTREMES_(suffix, type)

#define CX_ATOMIC_REAL_(suffix, type)                                  \
  CX_ATOMIC_UPDATE_(cx_atomic_add_##suffix, type, true, old + operand) \
  CX_ATOMIC_EXTREMES_(suffix, type)

CX_ATOMIC_INTEGER_(int_, int)
CX_ATOMIC_INTEGER_(uint_, unsigned)
CX_ATOMIC_INTEGER_(long_, long)
CX_ATOMIC_INTEGER_(ulong_, unsigned long)
CX_ATOMIC_INTEGER_(llong_, long long)
CX_ATOMIC_INTEGER_(ullong_, unsigned long long)
CX_ATOMIC_REAL_(float_, float)
CX_ATOMIC_REAL_(double_, double)

#endif
