#include "arrays.h"

CX_PREDICATE(is_odd, (int, x), (), { return x % 2 != 0; })

static int64_t append_if(int *out, const int *in, int64_t n, bool odd) {
  int64_t count = 0;
  for (int64_t i = 0; i < n; ++i)
    if (is_odd(in[i]) == odd) out[count++] = in[i];
  return count;
}

/* What lies after the kept elements must stay as it was. */
static void check_kept(cx_scheduler *s, cx_sender *work, int *out, const int *wanted, int64_t count) {
  CHECK_EQ(count_from(s, work), count);
  CHECK_ARRAY(s, out, wanted, count);
  CHECK_ARRAY(s, out + count, &(int){0x5a5a5a5a}, 1);
}

static void check_predicates(cx_scheduler *s, int *keys, int64_t n) {
  int *parted = HOST(int, n);
  const int64_t odd = append_if(parted, keys, n, true);
  append_if(parted + odd, keys, n, false);
  int *in = UPLOAD(s, keys, n);
  int *out = JUNK(s, int, odd + 1);
  check_kept(s, CX_COPY_IF(out, in, n, is_odd), out, parted, odd);
  out = JUNK(s, int, n - odd + 1);
  check_kept(s, CX_REMOVE_IF(out, in, n, is_odd), out, parted + odd, n - odd);
  out = JUNK(s, int, n);
  CHECK_EQ(count_from(s, CX_PARTITION(out, in, n, is_odd)), odd);
  CHECK_ARRAY(s, out, parted, n);

  CHECK_EQ(count_from(s, CX_PARTITION(in, in, n, is_odd)), odd);
  CHECK_ARRAY(s, in, parted, n);
  in = UPLOAD(s, keys, n);
  CHECK_EQ(count_from(s, CX_REMOVE_IF(in, in, n, is_odd)), n - odd);
  CHECK_ARRAY(s, in, parted + odd, n - odd);
}

TEST_ON(selections_keep_the_order, ON_ALL) { for_each_input(s, check_predicates); }

static void check_unique(cx_scheduler *s, int *keys, int64_t n) {
  int *in = UPLOAD(s, keys, n);
  int64_t count = 0;
  for (int64_t i = 0; i < n; ++i)
    if (i == 0 || keys[i] != keys[count - 1]) keys[count++] = keys[i];
  int *out = JUNK(s, int, count + 1);
  check_kept(s, CX_UNIQUE(out, in, n), out, keys, count);
  CHECK_EQ(count_from(s, CX_UNIQUE(in, in, n)), count);
  CHECK_ARRAY(s, in, keys, count);
}

TEST_ON(unique_keeps_the_first_of_each_run, ON_ALL) { for_each_input(s, check_unique); }
