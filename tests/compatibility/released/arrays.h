/* Small arrays that both the host and a scheduler's kernels can touch. */
#ifndef TESTS_COMPATIBILITY_RELEASED_ARRAYS_H
#define TESTS_COMPATIBILITY_RELEASED_ARRAYS_H

#include "harness/harness.h"

#include <string.h>

#ifdef CX_KNOWN_FEATURES_
#error "these tests must see the headers of version 0.1.0"
#endif

/* A copy that lasts until the test ends. */
#define ARRAY(type, ...) ((type *)copy_for(s, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

#define CHECK_HOLDS(array, ...)                                                                       \
  do {                                                                                                \
    const double wanted[] = {__VA_ARGS__};                                                            \
    for (size_t at = 0; at < sizeof wanted / sizeof *wanted; ++at) CHECK_EQ((array)[at], wanted[at]); \
  } while (0)

#define CHECK_GIVES(type, wanted, ...)                  \
  do {                                                  \
    type sent = 0;                                      \
    CHECK_RUN(s, cx_pipe(__VA_ARGS__, CX_INTO(&sent))); \
    CHECK_EQ(sent, wanted);                             \
  } while (0)

static inline void *copy_for(cx_scheduler *s, const void *elements, size_t bytes) {
  void *copy = cx_alloc_host(s, bytes);
  CHECK(copy);
  test_defer(cx_free, copy);
  return memcpy(copy, elements, bytes);
}

#endif
