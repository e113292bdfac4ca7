#include "arrays.h"

#include <math.h>
#include <stdlib.h>

/* The map x -> scale * x + shift. Composing them is not commutative. */
CX_SHARED(typedef struct { unsigned scale, shift; } affine;)
CX_REDUCER(then_apply, (affine, a, b), (1, 0), { return (affine){a.scale * b.scale, a.shift * b.scale + b.shift}; })

CX_SHARED(typedef struct { int key, place; } placed;)
CX_COMPARATOR(by_key_alone, (placed, a, b), (), { return a.key < b.key; })

/* Cuts most of 0..n-1 into segments: many empty and short ones, and some of any length. Returns how many. */
static int64_t random_offsets(int *offsets, int64_t most, int64_t n) {
  const int64_t last = n - (n > 4 && random_bits() % 2 ? 2 : 0);
  int64_t m = 0;
  offsets[0] = n > 4 ? (int)(random_bits() % 3) : 0;
  do {
    const int64_t left = last - offsets[m];
    const int64_t longest = (const int64_t[]){0, 0, 1, 9, 9, 40, 300, left}[random_bits() % 8];
    const int64_t length = m == most - 1 ? left : (int64_t)(random_bits() % (uint64_t)(longest + 1));
    offsets[m + 1] = offsets[m] + (int)(length < left ? length : left);
  } while (++m < most && (offsets[m] < last || random_bits() % 2));
  return m;
}

enum { MAX_SEGMENTS = 200 };

static void check_totals(cx_scheduler *s, const int *keys, int64_t n, int *offsets, int64_t m) {
  affine *maps = HOST(affine, n);
  for (int64_t i = 0; i < n; ++i) maps[i] = (affine){(unsigned)keys[i] | 1, (unsigned)i};
  int64_t *sums = HOST(int64_t, m + 1);
  affine *composed = HOST(affine, m);
  for (int64_t k = 0; k < m; ++k) {
    composed[k] = (affine){1, 0};
    for (int i = offsets[k]; i < offsets[k + 1]; ++i) {
      sums[k] += keys[i];
      composed[k] = then_apply(composed[k], maps[i]);
    }
  }
  sums[m] = 0x5a5a5a5a5a5a5a5a;
  const int *cuts = UPLOAD(s, offsets, m + 1);
  const int *in = UPLOAD(s, (int *)keys, n);
  const affine *in_maps = UPLOAD(s, maps, n);
  int64_t *out = JUNK(s, int64_t, m + 1);
  affine *out_maps = JUNK(s, affine, m);
  CHECK_RUN(s, cx_pipe(CX_SEGMENTED_REDUCE(out, in, cuts, m, CX_SUM),
                       CX_SEGMENTED_REDUCE(out_maps, in_maps, cuts, m, then_apply)));
  CHECK_ARRAY(s, out, sums, m + 1);
  CHECK_ARRAY(s, out_maps, composed, m);
}

/* The longest segment spans whole groups of chunks, on a CPU too. */
TEST_ON(segments_of_any_length_are_reduced_in_order, ON_ALL) {
  static const int64_t sizes[] = {0, 1, 129, 5000, 70001, 300001};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) {
    const int64_t n = sizes[k];
    int *keys = HOST(int, n);
    int offsets[MAX_SEGMENTS + 1];
    for (int64_t i = 0; i < n; ++i) keys[i] = (int)(uint32_t)random_bits();
    if (n > 100000) check_totals(s, keys, n, (int[]){3, 9000, 9000, 290000, (int)n}, 4);
    else check_totals(s, keys, n, offsets, random_offsets(offsets, MAX_SEGMENTS, n));
    free_arrays();
  }
}

static int compare_placed(const void *left, const void *right) {
  const placed *a = left;
  const placed *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->place - b->place;
}

static void check_sorted_at(cx_scheduler *s, const int *keys, int64_t n, int *offsets, int64_t m) {
  placed *wanted = HOST(placed, n);
  for (int i = 0; i < n; ++i) wanted[i] = (placed){keys[i], i};
  placed *x = UPLOAD(s, wanted, n);
  const int *cuts = UPLOAD(s, offsets, m + 1);
  for (int64_t k = 0; k < m; ++k)
    qsort(wanted + offsets[k], (size_t)(offsets[k + 1] - offsets[k]), sizeof *wanted, compare_placed);
  CHECK_RUN(s, CX_SEGMENTED_SORT(x, n, cuts, m, by_key_alone));
  CHECK_ARRAY(s, x, wanted, n);
}

static void check_sorted_segments(cx_scheduler *s, int *keys, int64_t n) {
  int offsets[MAX_SEGMENTS + 1];
  check_sorted_at(s, keys, n, offsets, random_offsets(offsets, MAX_SEGMENTS, n));
}

TEST_ON(each_segment_is_sorted_stably, ON_ALL) { for_each_input(s, check_sorted_segments); }

/* A team takes the segments that begin in a window of 3,072, as far as they fit in 3,840. */
TEST_ON(segments_are_sorted_across_the_ends_of_windows, ON_DEVICE) {
  enum { N = 14000 };
  int *keys = HOST(int, N), *offsets = HOST(int, N + 1);
  for (int i = 0; i < N; ++i) keys[i] = (int)(random_bits() % 100);
  static const int longest[] = {2, 30, 768, 1000, 5000};
  for (size_t k = 0; k < sizeof longest / sizeof *longest; ++k) {
    int m = 0;
    for (; m < N && offsets[m] < N - longest[k]; ++m)
      offsets[m + 1] = offsets[m] + (int)(random_bits() % (uint64_t)(longest[k] + 1));
    check_sorted_at(s, keys, N, offsets, m);
  }
  for (int end = 3839; end <= 3841; ++end) {
    check_sorted_at(s, keys, N, (int[]){0, 3071, end, 6144, 6144, 6200}, 5);
    check_sorted_at(s, keys, N, (int[]){0, end, 3842, 6143, 6913, 9216, 9216 + 3800}, 6);
  }
}

TEST_ON(segments_treat_nans_as_whole_arrays_do, ON_ALL) {
  float *x = UPLOAD(s, ((float[]){1, NAN, 2, -0.0F, 0, -NAN, 5}), 7);
  const unsigned char *offsets = UPLOAD(s, ((unsigned char[]){0, 3, 3, 7}), 4);
  float *greatest = JUNK(s, float, 3);
  CHECK_EQ(count_from(s, cx_pipe(CX_JUST(int64_t, 42), CX_SEGMENTED_SORT(x, 7, offsets, 3, CX_DESCENDING),
                                 CX_SEGMENTED_REDUCE(greatest, x, offsets, 3, CX_MAX))),
           42);
  CHECK_ARRAY(s, x, ((float[]){NAN, 2, 1, 5, -0.0F, 0, -NAN}), 7);
  CHECK_ARRAY(s, greatest, ((float[]){2, -INFINITY, 5}), 3);
  CHECK_RUN(s,
            cx_pipe(CX_SEGMENTED_SORT(x, 7, (int *)NULL, 0), CX_SEGMENTED_REDUCE(greatest, x, (int *)NULL, 0, CX_SUM)));
}

TEST_ON(a_sort_cuts_its_segments_off_at_the_ends_of_the_array, ON_ALL) {
  int *x = UPLOAD(s, ((int[]){9, 8, 7, 6, 5, 4}), 6);
  const int *offsets = UPLOAD(s, ((int[]){-3, 2, 50, 60}), 4);
  CHECK_RUN(s, CX_SEGMENTED_SORT(x + 1, 4, offsets, 3));
  CHECK_ARRAY(s, x, ((int[]){9, 7, 8, 5, 6, 4}), 6);
}

TEST_ON(offsets_out_of_order_stay_within_the_array, ON_SERIAL | ON_SHUFFLE) {
  enum { N = 100 };
  int *x = JUNK(s, int, N + 1);
  int *out = JUNK(s, int, 4);
  const int *offsets = UPLOAD(s, ((int[]){0, 900000, -5, 40, N}), 5);
  CHECK_RUN(s, cx_pipe(CX_FILL(x, N, 1), CX_SEGMENTED_REDUCE(out, x, offsets, 4, CX_SUM),
                       CX_SEGMENTED_SORT(x, N, offsets, 4)));
  CHECK_ARRAY(s, out, ((int[]){N, 0, 40, 60}), 4);
  CHECK_ARRAY(s, x + N, &(int){0x5a5a5a5a}, 1);
}
