/* The CPU side of the cx_atomic_ macros. They are relaxed: the end of the kernel orders them. */
#ifndef CEXEC_DETAIL_ATOMIC_H
#define CEXEC_DETAIL_ATOMIC_H

#include <cexec/detail/api.h>

/* Declared here, since the head of a `for` may not declare a struct. */
struct cx_atomics_take_only_32_or_64_bit_integers_float_or_double;
struct cx_atomics_take_only_32_or_64_bit_integers_for_and_or_xor;

/* A function that cannot be called, since its result is incomplete. The compiler's error quotes the name. */
#define CX_UNSUITABLE_ATOMIC_(advice) (struct cx_atomics_take_only_##advice(*)(const volatile void *, ...))0

/* clang-format off */
#define CX_INTEGER_ATOMICS_(name)                                                                           \
  int: name##int_, unsigned: name##uint_, long: name##long_, unsigned long: name##ulong_,                   \
  long long: name##llong_, unsigned long long: name##ullong_
#define CX_ATOMIC_(op, p)                                                                                   \
  _Generic(*(p), CX_INTEGER_ATOMICS_(cx_atomic_##op##_), float: cx_atomic_##op##_float_,                    \
           double: cx_atomic_##op##_double_, default: CX_UNSUITABLE_ATOMIC_(32_or_64_bit_integers_float_or_double))
#define CX_BITWISE_ATOMIC_(name, p)                                                                         \
  _Generic(*(p), CX_INTEGER_ATOMICS_(name), default: CX_UNSUITABLE_ATOMIC_(32_or_64_bit_integers_for_and_or_xor))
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

#define CX_ATOMIC_ANY_(suffix, type)                                                                 \
  CX_ATOMIC_UPDATE_(cx_atomic_min_##suffix, type, operand < old, operand)                            \
  CX_ATOMIC_UPDATE_(cx_atomic_max_##suffix, type, operand > old, operand)                            \
  static inline CX_UNUSED_ type cx_atomic_exchange_##suffix(__typeof__(type) *p, type operand) {     \
    type old;                                                                                        \
    __atomic_exchange(p, &operand, &old, __ATOMIC_RELAXED);                                          \
    return old;                                                                                      \
  }                                                                                                  \
  static inline CX_UNUSED_ type cx_atomic_cas_##suffix(__typeof__(type) *p, type old, type wanted) { \
    __atomic_compare_exchange(p, &old, &wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);          \
    return old;                                                                                      \
  }

#define CX_ATOMIC_FETCH_(name, type, builtin)                             \
  static inline CX_UNUSED_ type name(__typeof__(type) *p, type operand) { \
    return builtin(p, operand, __ATOMIC_RELAXED);                         \
  }

#define CX_ATOMIC_INTEGER_(suffix, type)                             \
  CX_ATOMIC_FETCH_(cx_atomic_add_##suffix, type, __atomic_fetch_add) \
  CX_ATOMIC_FETCH_(cx_atomic_and_##suffix, type, __atomic_fetch_and) \
  CX_ATOMIC_FETCH_(cx_atomic_or_##suffix, type, __atomic_fetch_or)   \
  CX_ATOMIC_FETCH_(cx_atomic_xor_##suffix, type, __atomic_fetch_xor) \
  CX_ATOMIC_ANY_(suffix, type)

#define CX_ATOMIC_REAL_(suffix, type)                                  \
  CX_ATOMIC_UPDATE_(cx_atomic_add_##suffix, type, true, old + operand) \
  CX_ATOMIC_ANY_(suffix, type)

CX_ATOMIC_INTEGER_(int_, int)
CX_ATOMIC_INTEGER_(uint_, unsigned)
CX_ATOMIC_INTEGER_(long_, long)
CX_ATOMIC_INTEGER_(ulong_, unsigned long)
CX_ATOMIC_INTEGER_(llong_, long long)
CX_ATOMIC_INTEGER_(ullong_, unsigned long long)
CX_ATOMIC_REAL_(float_, float)
CX_ATOMIC_REAL_(double_, double)

#endif
