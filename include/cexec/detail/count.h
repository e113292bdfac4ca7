/* How the macros take a count: any number converts, and a pointer does not compile. */
#ifndef CEXEC_DETAIL_COUNT_H
#define CEXEC_DETAIL_COUNT_H

#include <cexec/detail/api.h>

/* C turns a pointer into an integer with at most a warning, but never into a real. This one holds every 64-bit integer,
 * and the compiler's message shows its name. */
typedef long double cx_number_not_pointer_;

/* What a NaN becomes. It looks like a CX_IN, so the library refuses both in one test. */
#define CX_NOT_A_COUNT_ (-INT64_C(0x3a00000000000001))

/* Not static, so that a program's own external inline functions may call it. */
#define CX_ONLY_INLINE_ extern __inline__ __attribute__((gnu_inline, always_inline))

/* As C converts it, so a fraction is dropped and a size_t that went below zero is negative. Where C leaves the result
 * undefined, it is the nearest count. */
CX_ONLY_INLINE_ int64_t cx_count_of_(cx_number_not_pointer_ n) {
  if (__builtin_isnan(n)) return CX_NOT_A_COUNT_;
  if (n > 0x1p63L && n <= 0x1p64L) n -= 0x1p64L;
  return n >= 0x1p63L ? INT64_MAX : n <= -0x1p63L ? INT64_MIN : (int64_t)n;
}

#endif
