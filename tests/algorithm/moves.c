#include "arrays.h"

static void check_fills(cx_scheduler *s, int *keys, int64_t n) {
  int *out = JUNK(s, int, n);
  CHECK_RUN(s, CX_FILL(out, n, -3));
  for (int64_t i = 0; i < n; ++i) keys[i] = -3;
  CHECK_ARRAY(s, out, keys, n);
  CHECK_RUN(s, CX_SEQUENCE(out, n, 10, -3));
  for (int64_t i = 0; i < n; ++i) keys[i] = 10 - 3 * (int)i;
  CHECK_ARRAY(s, out, keys, n);
}

TEST_ON(fill_and_sequence_set_every_element, ON_ALL) { for_each_input(s, check_fills); }

static void check_permutations(cx_scheduler *s, int *keys, int64_t n) {
  uint16_t *order = HOST(uint16_t, n);
  for (int64_t i = 0; i < n; ++i) {
    const uint64_t j = random_bits() % (uint64_t)(i + 1);
    order[i] = order[j];
    order[j] = (uint16_t)i;
  }
  int *wanted = HOST(int, n);
  int *in = UPLOAD(s, keys, n);
  int *out = JUNK(s, int, n);
  const uint16_t *indices = UPLOAD(s, order, n);
  CHECK_RUN(s, CX_GATHER(out, in, indices, n));
  for (int64_t i = 0; i < n; ++i) wanted[i] = keys[order[i]];
  CHECK_ARRAY(s, out, wanted, n);
  CHECK_RUN(s, CX_SCATTER(out, in, indices, n));
  for (int64_t i = 0; i < n; ++i) wanted[order[i]] = keys[i];
  CHECK_ARRAY(s, out, wanted, n);
  CHECK_RUN(s, cx_pipe(CX_REVERSE(out, in, n), CX_REVERSE(in, in, n)));
  for (int64_t i = 0; i < n; ++i) wanted[i] = keys[n - 1 - i];
  CHECK_ARRAY(s, out, wanted, n);
  CHECK_ARRAY(s, in, wanted, n);
}

TEST_ON(gather_scatter_and_reverse_move_every_element, ON_ALL) { for_each_input(s, check_permutations); }

typedef struct page {
  char text[101];
} page;

TEST_ON(large_elements_are_filled_and_moved_whole, ON_ALL) {
  enum { N = 5 };
  const page blank = {{[0] = 'a', [100] = 'z'}};
  const page last = {{[1] = 'b', [99] = 'y'}};
  const page wanted[N] = {last, blank, blank, blank, blank};
  page *pages = JUNK(s, page, N);
  CHECK_RUN(s, cx_pipe(CX_FILL(pages, N, blank), CX_FILL(pages + N - 1, 1, last), CX_REVERSE(pages, pages, N)));
  CHECK_ARRAY(s, pages, wanted, N);
}
