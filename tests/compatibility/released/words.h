/* For CX_INCLUDE. <iso646.h> comes before it. */
#ifndef TESTS_COMPATIBILITY_RELEASED_WORDS_H
#define TESTS_COMPATIBILITY_RELEASED_WORDS_H

static inline int low_bits(int x) {
  int bits = compl x bitand 7;
  bits or_eq 8;
  return (x > 0) and (x not_eq 5 or not __STDC_HOSTED__) ? bits xor 1 : -1;
}

#endif
