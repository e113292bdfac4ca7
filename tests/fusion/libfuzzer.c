/* The scanner under libFuzzer. From the top of the repository:
 *
 *   clang -g -O1 -fsanitize=fuzzer,address,undefined -D_GNU_SOURCE -Iinclude -Isrc -o fuzz-scanner \
 *     tests/fusion/{libfuzzer,sample}.c src/segment/scanner/[a-z]*.c src/base/{arena,heap,lexer}.c
 *   ./fuzz-scanner -max_total_time=60
 */
#include "sample.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What comes before a `@` is the text of CX_SHARED. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  if (!text) return 0;
  char *divider = strchr(text, '@');
  if (divider) *divider = '\0';
  if (!scan_is_sane(divider ? text : "", divider ? divider + 1 : text)) abort();
  free(text);
  return 0;
}
