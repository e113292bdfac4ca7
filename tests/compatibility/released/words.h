/* For CX_INCLUDE. <iso646.h> and macros for CUDA's words come before it. */
#ifndef TESTS_COMPATIBILITY_RELEASED_WORDS_H
#define TESTS_COMPATIBILITY_RELEASED_WORDS_H

__host__ __device__ static __forceinline__ int low_bits(int x) {
  int bits = compl x bitand 7;
  bits or_eq 8;
  return (x > 0) and (x not_eq 5 or not __STDC_HOSTED__) ? bits xor 1 : -1;
}

#endif
