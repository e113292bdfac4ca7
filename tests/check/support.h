/* What the tests of check=on share. Each kernel costs a run of the compiler, so most take a number that says what to
 * do. */
#ifndef CEXEC_TESTS_CHECK_SUPPORT_H
#define CEXEC_TESTS_CHECK_SUPPORT_H

#include "harness/kernels.h"

#include <stdlib.h>

#define CHECK_FINDS(s, work, part) CHECK_FAILS(s, work, CX_ERR_CHECK, part)

static inline cx_scheduler *open_checked(void) { return test_open("shuffle,check=on"); }

/* Freed when the test ends. */
static inline void *unwritten_bytes(cx_scheduler *s, size_t bytes) {
  void *p = cx_alloc(s, bytes);
  CHECK(p);
  test_defer(cx_free, p);
  return p;
}

/* CHECK_SEEDS=N asks for a longer run. */
static inline int seed_count(int usual) {
  const char *wanted = getenv("CHECK_SEEDS");
  return wanted ? (int)strtol(wanted, NULL, 10) : usual;
}

#endif
