/* Algorithms that compare an element with the one before it, or with its like in another array. */
#include "arrays.h"

#include <math.h>

CX_COMPARATOR(by_quotient, (int, a, b), ((int, divisor)), { return a / divisor < b / divisor; })

static void check_differences(cx_scheduler *s, int *keys, int64_t n) {
  int *wanted = HOST(int, n + 1);
  for (int64_t i = 0; i < n; ++i) wanted[i] = (int)((unsigned)keys[i] - (i > 0 ? (unsigned)keys[i - 1] : 0));
  wanted[n] = 0x5a5a5a5a;
  int *in = UPLOAD(s, keys, n);
  int *out = JUNK(s, int, n + 1);
  CHECK_RUN(s, cx_pipe(CX_ADJACENT_DIFFERENCE(out, in, n), CX_ADJACENT_DIFFERENCE(in, in, n)));
  CHECK_ARRAY(s, out, wanted, n + 1);
  CHECK_ARRAY(s, in, wanted, n);
}

TEST_ON(adjacent_differences_wrap_round_and_work_in_place, ON_ALL) { for_each_input(s, check_differences); }

static void check_mismatch(cx_scheduler *s, int *keys, int64_t n) {
  const int *in = UPLOAD(s, keys, n);
  CHECK_EQ(count_from(s, CX_MISMATCH(in, in, n)), n);
  if (n == 0) return;
  const int64_t first = (int64_t)(random_bits() % (uint64_t)n);
  for (int64_t i = first; i < n; i += 3) keys[i] ^= 1;
  const int *other = UPLOAD(s, keys, n);
  CHECK_EQ(count_from(s, CX_MISMATCH(in, other, n)), first);
}

TEST_ON(mismatch_finds_the_first_difference, ON_ALL) { for_each_input(s, check_mismatch); }

static void check_unique_by_key(cx_scheduler *s, int *host_keys, int64_t n) {
  double *values = HOST(double, n);
  for (int64_t i = 0; i < n; ++i) values[i] = (double)i;
  int *keys = UPLOAD(s, host_keys, n);
  double *in = UPLOAD(s, values, n);
  int64_t count = 0;
  for (int64_t i = 0; i < n; ++i) {
    if (i > 0 && host_keys[i] == host_keys[count - 1]) continue;
    host_keys[count] = host_keys[i];
    values[count++] = values[i];
  }
  int *out_keys = JUNK(s, int, count + 1);
  double *out = JUNK(s, double, count);
  CHECK_EQ(count_from(s, CX_UNIQUE_BY_KEY(out_keys, out, keys, in, n)), count);
  CHECK_ARRAY(s, out_keys, host_keys, count);
  CHECK_ARRAY(s, out_keys + count, &(int){0x5a5a5a5a}, 1);
  CHECK_ARRAY(s, out, values, count);
  CHECK_EQ(count_from(s, CX_UNIQUE_BY_KEY(keys, in, keys, in, n)), count);
  CHECK_ARRAY(s, keys, host_keys, count);
  CHECK_ARRAY(s, in, values, count);
}

TEST_ON(unique_by_key_keeps_the_first_pair_of_each_run, ON_ALL) { for_each_input(s, check_unique_by_key); }

TEST_ON(a_comparator_says_which_neighbours_are_equal, ON_ALL) {
  int *x = UPLOAD(s, ((int[]){11, 19, 20, 25, 12}), 5);
  int *y = UPLOAD(s, ((int[]){10, 11, 29, 30, 12}), 5);
  CHECK_EQ(count_from(s, CX_MISMATCH(x, y, 5, by_quotient, .divisor = 10)), 3);
  CHECK_EQ(count_from(s, CX_UNIQUE_BY_KEY(x, y, x, y, 5, by_quotient, .divisor = 10)), 3);
  CHECK_ARRAY(s, x, ((int[]){11, 20, 12}), 3);
  CHECK_ARRAY(s, y, ((int[]){10, 29, 12}), 3);
}

TEST_ON(a_nan_differs_from_itself_and_the_zeros_do_not, ON_ALL) {
  float *x = UPLOAD(s, ((float[]){-0.0F, 0, 1.5F, NAN, NAN}), 5);
  float *y = UPLOAD(s, ((float[]){0, -0.0F, 1.5F, NAN, NAN}), 5);
  char *letters = UPLOAD(s, ((char[]){"abcde"}), 5);
  CHECK_EQ(count_from(s, CX_MISMATCH(x, y, 5)), 3);
  CHECK_EQ(count_from(s, CX_UNIQUE_BY_KEY(y, letters, y, letters, 5)), 4);
  CHECK_ARRAY(s, letters, "acde", 4);
  float found[5];
  CHECK_RUN(s, cx_pipe(CX_ADJACENT_DIFFERENCE(y, x, 5), cx_copy(found, y, sizeof found)));
  CHECK(found[0] == 0 && signbit(found[0]) && found[1] == 0 && found[2] == 1.5F && isnan(found[3]) && isnan(found[4]));
}

TEST_ON(long_arrays_are_searched_beyond_their_head, ON_SHUFFLE_GRAPH | ON_CUDA) {
  enum { HEAD = 1 << 18, N = 1 << 23 };
  unsigned char *host = HOST(unsigned char, N);
  const unsigned char *zeros = UPLOAD(s, host, N);
  unsigned char *x = UPLOAD(s, host, N);
  CHECK_EQ(count_from(s, CX_MISMATCH(x, zeros, N)), N);
  CHECK_EQ(count_from(s, cx_pipe(CX_FILL(x + HEAD, 2, 1), CX_MISMATCH(x, zeros, N))), HEAD);
  CHECK_EQ(count_from(s, cx_pipe(CX_FILL(x + HEAD - 1, 1, 1), CX_MISMATCH(x, zeros, N))), HEAD - 1);
}
