#pragma once

#ifndef CHECKED_ASSERT
#include <assert.h>
#define CHECKED_ASSERT(claim) assert(claim)
#endif

#define TWO 2

enum { LINE_OF_ASSERTION = __LINE__ + 2 };
static inline int halved(int v) {
  assert(v % TWO == 0);
  return v / TWO;
}
