/* The one-pass algorithms, at sizes that reach each level of their board and of their leftovers. */
#include "support.h"

#include <string.h>

/* x -> scale * x + shift. Composing these is associative and not commutative. */
CX_SHARED(typedef struct { uint32_t scale, shift, count; } affine;)
CX_REDUCER(chain, (affine, a, b), (1, 0, 0), {
  const affine both = {a.scale * b.scale, a.shift * b.scale + b.shift, a.count + b.count};
  return both;
})
CX_PREDICATE(is_multiple, (int32_t, x), ((int32_t, of)), { return x % of == 0; })

CX_FOR_KERNEL(make_input, (i), ((int32_t *, keys), (affine *, maps), (float *, reals), (int64_t, run)), {
  const uint32_t noise = (uint32_t)((uint64_t)(i * i + 1) * 0x9e3779b97f4a7c15U >> 32);
  keys[i] = (int32_t)(i / run + i / (3 * run + 1));
  maps[i].scale = noise | 1;
  maps[i].shift = noise >> 3;
  maps[i].count = 1;
  reals[i] = (float)noise / 3;
})

typedef struct data {
  int64_t n;
  int32_t *keys, *out_keys;
  affine *maps, *out_maps;
  float *reals, *out_reals;
} data;

static data new_data(cx_scheduler *s, int64_t n) {
  const size_t count = (size_t)n;
  return (data){n,
                pinned_bytes(s, count * sizeof(int32_t)),
                pinned_bytes(s, count * sizeof(int32_t)),
                pinned_bytes(s, count * sizeof(affine)),
                pinned_bytes(s, count * sizeof(affine)),
                pinned_bytes(s, count * sizeof(float)),
                pinned_bytes(s, count * sizeof(float))};
}

static cx_sender *input(data d, int64_t run) {
  return CX_FOR(make_input, cx_range1(d.n), .keys = d.keys, .maps = d.maps, .reals = d.reals, .run = run);
}

static void check_runs(cx_scheduler *s, data d) {
  int64_t count = 0;
  int64_t runs = 0;
  CHECK_RUN(s, cx_pipe(CX_REDUCE_BY_KEY(d.out_keys, d.out_maps, d.keys, d.maps, d.n, chain), CX_INTO(&count)));
  for (int64_t i = 0; i < d.n; ++runs) {
    const int32_t key = d.keys[i];
    affine total = d.maps[i];
    while (++i < d.n && d.keys[i] == key) total = chain(total, d.maps[i]);
    CHECK(d.out_keys[runs] == key && memcmp(&d.out_maps[runs], &total, sizeof total) == 0);
  }
  CHECK_EQ(count, runs);
  CHECK_SENDS(s, CX_UNIQUE(d.keys, d.keys, d.n), runs);
  CHECK(memcmp(d.keys, d.out_keys, (size_t)runs * sizeof *d.keys) == 0);
}

static void check_scan(cx_scheduler *s, data d) {
  CHECK_RUN(s, CX_EXCLUSIVE_SCAN(d.out_maps, d.maps, d.n, chain));
  affine total = {1, 0, 0};
  for (int64_t i = 0; i < d.n; total = chain(total, d.maps[i++]))
    CHECK(memcmp(&d.out_maps[i], &total, sizeof total) == 0);
}

static void check_selection(cx_scheduler *s, data d) {
  int64_t kept = 0;
  for (int64_t i = 0; i < d.n; ++i)
    if (!is_multiple(d.keys[i], 3)) d.out_keys[kept++] = d.keys[i];
  CHECK_SENDS(s, CX_REMOVE_IF(d.keys, d.keys, d.n, is_multiple, .of = 3), kept);
  CHECK(memcmp(d.keys, d.out_keys, (size_t)kept * sizeof *d.keys) == 0);
}

TEST_ON(one_pass_algorithms_keep_the_order_of_runs_of_any_length, ON_CUDA_AUTO) {
  static const int64_t sizes[] = {1, 31, 255, 256, 257, 2049, 8191, 8192, 8193, 65536, 65537, 262145, 2200001};
  static const int64_t runs[] = {1, 7, 256, 70001, INT32_MAX};
  data d = new_data(s, sizes[COUNT_OF(sizes) - 1]);
  for (size_t size = 0; size < COUNT_OF(sizes); ++size) {
    d.n = sizes[size];
    for (size_t run = 0; run < COUNT_OF(runs); ++run) {
      CHECK_RUN(s, input(d, runs[run]));
      check_runs(s, d);
      CHECK_RUN(s, input(d, runs[run]));
      check_selection(s, d);
    }
    check_scan(s, d);
  }
}

TEST_ON(one_pass_sums_repeat_bit_for_bit, ON_CUDA_AUTO) {
  const data d = new_data(s, 1000003);
  const size_t bytes = (size_t)d.n * sizeof(float);
  void *first = host_bytes(bytes);
  CHECK_RUN(s, input(d, 50021));
  cx_sender *sums[] = {CX_INCLUSIVE_SCAN(d.out_reals, d.reals, d.n, CX_SUM),
                       CX_REDUCE_BY_KEY(d.out_keys, d.out_reals, d.keys, d.reals, d.n, CX_SUM)};
  for (size_t k = 0; k < COUNT_OF(sums); ++k) {
    CHECK_RUN(s, cx_ref(sums[k]));
    memcpy(first, d.out_reals, bytes);
    for (int rounds = 1; rounds < 10; ++rounds) {
      CHECK_RUN(s, cx_repeat_n(rounds, cx_ref(sums[k])));
      CHECK(memcmp(first, (const void *)d.out_reals, bytes) == 0);
    }
    cx_unref(sums[k]);
  }
}

TEST_WITH(one_pass_algorithms_are_never_fused_or_persistent, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda,mode=persistent");
  const data d = new_data(s, 100000);
  cx_sender *all =
      cx_pipe(CX_REDUCE_BY_KEY(d.out_keys, d.out_maps, d.keys, d.maps, d.n, chain), CX_UNIQUE(d.keys, d.keys, d.n),
              CX_INCLUSIVE_SCAN(d.reals, d.keys, d.n, CX_MAX), CX_COPY_IF(d.keys, d.keys, d.n, is_multiple, .of = 2));
  const char *text = explanation(s, cx_repeat_n(2, all));
  CHECK_CONTAINS(text, "a persistent kernel cannot hold a one-pass algorithm");
  CHECK(!strstr(text, "fused: "));
}
