#include "sample.h"

#include <string.h>

accesses scan_sample(const char *shared, const char *body) {
  static const field_info params[] = {{.name = "x", .is_pointer = true},
                                      {.name = "y", .is_pointer = true},
                                      {.name = "z", .is_pointer = true},
                                      {.name = "n"},
                                      {.name = "view"},
                                      {.name = NULL}};
  static const field_info results[] = {{.name = "sum"}, {.name = NULL}};
  source_block block = {.text = shared};
  source_file source = {.blocks = &block};
  return scan_kernel(
      &(kernel_info){.rank = 1, .indices = "i", .body = body, .source = &source, .params = params, .results = results});
}

bool scan_is_sane(const char *shared, const char *body) {
  const accesses seen = scan_sample(shared, body);
  if (seen.doubt) return seen.doubt < DOUBT_NO_MEMORY && seen.doubt_at <= strlen(body);
  const uint32_t touched = seen.at_index | seen.at_zero | seen.anywhere;
  return (touched & ~(uint32_t)(X | Y | Z)) == 0 && (seen.written & ~touched) == 0;
}
