/* What a generated kernel's text and key are made with. */
#include "base/text_numbers.h"
#include "harness/harness.h"
#include "jit/digest.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CHECK_AS_PRINTF(print, ...)                                         \
  do {                                                                      \
    char expected[4096];                                                    \
    const int length = snprintf(expected, sizeof expected, __VA_ARGS__);    \
    text_buffer text = {0};                                                 \
    print(&text, __VA_ARGS__);                                              \
    CHECK(text.size == (size_t)length && strcmp(text.data, expected) == 0); \
    text_free(&text);                                                       \
  } while (0)

TEST(formatted_text_is_what_printf_gives) {
  CHECK_AS_PRINTF(text_printf, "%s", "");
  CHECK_AS_PRINTF(text_printf, "no conversion");
  CHECK_AS_PRINTF(text_printf, "%d %d %d %d%u %u", INT_MIN, -1, 0, INT_MAX, 0U, UINT_MAX);
  CHECK_AS_PRINTF(text_printf, "k%zu_%s(%zu);", (size_t)10, "run", SIZE_MAX);
  CHECK_AS_PRINTF(text_printf, "%d %zx %s %g %% %u", 1, (size_t)255, "then", 0.5, 7U);
  CHECK_AS_PRINTF(text_printf, "%s%*d%s", "longer than the spare room:", 3000, 1, ".");
}

TEST(numbers_are_written_as_printf_writes_them) {
  CHECK_AS_PRINTF(TEXT_NUMBERS, "%d %d %d %d%u %u", INT_MIN, -1, 0, INT_MAX, 9U, UINT_MAX);
  CHECK_AS_PRINTF(TEXT_NUMBERS, "k%zu_run(%zu);", (size_t)10, SIZE_MAX);
}

TEST(digests_differ_with_each_bit_and_each_length) {
  enum { MAX_BYTES = 20, COUNT = (MAX_BYTES + 1) * (4 * MAX_BYTES + 1) };
  static digest seen[COUNT];
  size_t count = 0;
  for (size_t bytes = 0; bytes <= MAX_BYTES; ++bytes) {
    for (size_t bit = 0; bit <= 8 * bytes; ++bit) { /* the last lies beyond the bytes, which leaves them zero */
      unsigned char data[MAX_BYTES + 1] = {0};
      data[bit / 8] = (unsigned char)(1U << bit % 8);
      seen[count++] = digest_add(EMPTY_DIGEST, data, bytes);
    }
  }
  for (size_t k = 0; k < count; ++k)
    for (size_t earlier = 0; earlier < k; ++earlier)
      CHECK(seen[k].low != seen[earlier].low && seen[k].high != seen[earlier].high);
}
