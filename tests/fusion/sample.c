#include "sample.h"

#include <string.h>

accesses scan_sample(const char *shared, const char *body) {
  static const cx_field_ params[] = {{.name = "x", .is_pointer = true},
                                     {.name = "y", .is_pointer = true},
                                     {.name = "z", .is_pointer = true},
                                     {.name = "n"},
                                     {.name = "view"},
                                     {.name = NULL}};
  static const cx_field_ results[] = {{.name = "sum"}, {.name = NULL}};
  cx_shared_ block = {.text = shared};
  cx_shared_ *blocks = &block;
  return scan_kernel(
      &(cx_kernel_){.rank = 1, .indices = "i", .body = body, .shared = &blocks, .params = params, .results = results});
}

bool scan_is_sane(const char *shared, const char *body) {
  const accesses seen = scan_sample(shared, body);
  if (seen.doubt) return seen.doubt < DOUBT_NO_MEMORY && seen.doubt_at <= strlen(body);
  const uint32_t touched = seen.at_index | seen.at_zero | seen.anywhere;
  return (touched & ~(uint32_t)(X | Y | Z)) == 0 && (seen.written & ~touched) == 0;
}
