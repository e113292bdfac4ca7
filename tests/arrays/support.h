#ifndef CEXEC_TESTS_ARRAYS_SUPPORT_H
#define CEXEC_TESTS_ARRAYS_SUPPORT_H

#include "harness/kernels.h"

#include <string.h>

/* Memory of `s` for totals, which holds no identity to begin with, and has a guard after it. */
static inline void *room_for_totals(cx_scheduler *s, size_t bytes) {
  void *pattern = memset(host_bytes(bytes + 1), 0x5a, bytes + 1), *room = device_bytes(s, bytes + 1);
  CHECK_RUN(s, cx_copy(room, pattern, bytes + 1));
  return room;
}

static inline void *fetch_totals(cx_scheduler *s, const void *room, size_t bytes) {
  unsigned char *found = host_bytes(bytes + 1);
  CHECK_RUN(s, cx_copy(found, room, bytes + 1));
  CHECK_EQ(found[bytes], 0x5a);
  return found;
}

static inline void check_totals(cx_scheduler *s, const void *room, const void *wanted, size_t bytes) {
  const char *found = fetch_totals(s, room, bytes);
  if (memcmp(found, wanted, bytes) != 0) FAIL("%zu bytes of totals are not as wanted", bytes);
}

#endif
