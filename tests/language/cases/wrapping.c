/* Compiled with -fwrapv. Clang shows that only to cexec-cc. */
#include "language/case.h"

#include <limits.h>

#ifndef __clang__
CASE(signed_arithmetic_wraps, {
  const int most = INT_MAX - 1 + one, least = INT_MIN + zero;
  const long huge = LONG_MAX - zero;
  int rounds = 0;
  for (int k = most - 3; k > 0 && rounds < 100; ++k) ++rounds;
  SHOW(most + 5 < most, least - 1 > least, most * 2 / 2, -least < 0, (long)(most + one), huge + 1 < huge, rounds);
  SHOW((long)(one << 31 * one), (double)(most * 3));
})
#endif
