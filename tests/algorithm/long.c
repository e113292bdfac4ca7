/* Arrays of more than a thousand of a GPU's tiles, and not of a whole number of them. Such a launch takes runs of
 * tiles, and a one-pass kernel reads ahead and adds up the tiles at three levels. */
#include "arrays.h"

enum { N = 4500007 };

CX_COMPARATOR(by_half, (int, a, b), (), { return a / 2 < b / 2; })

/* In order. Stretches of short runs alternate with runs that span many tiles. */
static int *keys_in_runs(void) {
  int *keys = HOST(int, N);
  for (int i = 1; i < N; ++i) keys[i] = keys[i - 1] + (random_bits() % (i / 700001 % 2 ? 150000 : 6) == 0);
  return keys;
}

/* Every other launch goes backwards. */
TEST_ON(long_light_launches_write_each_element_and_no_more, ON_CUDA) {
  int *out = JUNK(s, int, 2 * N + 4);
  int *wanted = HOST(int, 2 * N + 4);
  wanted[0] = wanted[N + 1] = wanted[2 * N + 3] = 0x5a5a5a5a;
  for (int i = 0; i < N; ++i) wanted[1 + i] = 5 + 3 * i;
  for (int i = 0; i <= N; ++i) wanted[N + 2 + i] = 7 - i;
  CHECK_RUN(s, cx_pipe(CX_SEQUENCE(out + 1, N, 5, 3), CX_SEQUENCE(out + N + 2, N + 1, 7, -1)));
  CHECK_ARRAY(s, out, wanted, 2 * N + 4);
}

TEST_ON(long_scans_carry_sums_across_tiles, ON_CUDA_AUTO) {
  const int *host_keys = keys_in_runs();
  int *values = HOST(int, N);
  int *by_key = HOST(int, N);
  int64_t *running = HOST(int64_t, N);
  for (int i = 0; i < N; ++i) values[i] = (int)(random_bits() % 201) - 100;
  for (int i = 1; i < N; ++i) by_key[i] = host_keys[i] == host_keys[i - 1] ? by_key[i - 1] + values[i - 1] : 0;
  for (int i = 2; i < N; ++i) running[i] = running[i - 1] + values[i - 1];
  const int *keys = UPLOAD(s, (int *)host_keys, N);
  int *in = UPLOAD(s, values, N);
  int64_t *wide = JUNK(s, int64_t, N);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN(wide + 1, in + 1, N - 1, CX_SUM));
  CHECK_ARRAY(s, wide + 1, running + 1, N - 1);

  int *out = JUNK(s, int, N);
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN_BY_KEY(out, keys, in, N, CX_SUM));
  CHECK_ARRAY(s, out, by_key, N);
  for (int i = 0; i < N; ++i) by_key[i] += values[i];
  CHECK_RUN(s, CX_INCLUSIVE_SCAN_BY_KEY(in, keys, in, N, CX_SUM));
  CHECK_ARRAY(s, in, by_key, N);
}

TEST_ON(long_selections_by_key_work_in_place, ON_CUDA_AUTO) {
  int *firsts = keys_in_runs();
  int *places = HOST(int, N);
  int *keys = UPLOAD(s, firsts, N);
  int *values = JUNK(s, int, N);
  int count = 1;
  for (int i = 1; i < N; ++i) {
    if (firsts[i] / 2 == firsts[count - 1] / 2) continue;
    firsts[count] = firsts[i];
    places[count++] = i;
  }
  CHECK_RUN(s, CX_SEQUENCE(values, N, 0, 1));
  CHECK_EQ(count_from(s, CX_UNIQUE_BY_KEY(keys, values, keys, values, N, by_half)), count);
  CHECK_ARRAY(s, keys, firsts, count);
  CHECK_ARRAY(s, values, places, count);
}

TEST_ON(a_long_set_less_a_stretch_of_itself_leaves_the_ends, ON_CUDA_AUTO) {
  enum { BEGIN = N / 5, LENGTH = N / 2, LEFT = N - LENGTH };
  int *host = keys_in_runs();
  const int *in = UPLOAD(s, host, N);
  int *out = JUNK(s, int, N + LENGTH);
  CHECK_EQ(count_from(s, CX_SET_UNION(out, in + BEGIN, LENGTH, in, N)), N);
  CHECK_ARRAY(s, out, host, N);
  for (int i = BEGIN; i < LEFT; ++i) host[i] = host[i + LENGTH];
  CHECK_EQ(count_from(s, CX_SET_DIFFERENCE(out, in, N, in + BEGIN, LENGTH)), LEFT);
  CHECK_ARRAY(s, out, host, LEFT);
}
