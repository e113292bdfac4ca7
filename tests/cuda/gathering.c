/* How the blocks of a launch bring their sums together. */
#include "support.h"

CX_FOR_KERNEL(advance, (i), ((uint32_t *, u), (const uint32_t *, by)), { u[i] = 3 * u[i] + *by + (uint32_t)i; })
CX_THEN_KERNEL(tick, ((const uint32_t *, sum), (const uint32_t *, other), (uint32_t *, clock)),
               { *clock = 5 * *clock + *sum + *other; })

CX_REDUCE_KERNEL(one_word, (i), ((const uint32_t *, u)), (uint32_t, sum, CX_SUM), { sum += u[i]; })
CX_REDUCE_KERNEL(three_words, (i), ((const uint32_t *, u)),
                 ((uint32_t, sum, CX_SUM), (uint32_t, low, CX_MIN), (uint32_t, high, CX_MAX)), {
                   sum += u[i];
                   if (u[i] < low) low = u[i];
                   if (u[i] > high) high = u[i];
                 })
CX_REDUCE_KERNEL(eight_words, (i), ((const uint32_t *, u)),
                 ((uint64_t, a, CX_SUM), (uint64_t, b, CX_SUM), (uint64_t, c, CX_SUM), (uint64_t, d, CX_SUM)), {
                   a += u[i];
                   b += u[i] * (uint64_t)i;
                   c += (uint64_t)u[i] * u[i];
                   d += 1;
                 })

CX_THEN_KERNEL(mix_three, ((const uint32_t *, a), (const uint32_t *, b), (const uint32_t *, c), (uint32_t *, out)),
               { *out = *a + 3 * *b + 7 * *c; })
CX_THEN_KERNEL(mix_four,
               ((const uint64_t *, a), (const uint64_t *, b), (const uint64_t *, c), (const uint64_t *, d),
                (uint32_t *, out)),
               { *out = (uint32_t)((*a + 3 * *b + 7 * *c + 11 * *d) % 4294967291U); })

static cx_sender *checksum(int words, const uint32_t *u, int64_t n) {
  if (words == 1) return CX_REDUCE(one_word, cx_range1(n), .u = u);
  if (words == 3)
    return cx_pipe(CX_REDUCE(three_words, cx_range1(n), .u = u),
                   CX_THEN(mix_three, .a = CX_IN(0, uint32_t), .b = CX_IN(1, uint32_t), .c = CX_IN(2, uint32_t),
                           .out = CX_OUT(uint32_t)));
  return cx_pipe(CX_REDUCE(eight_words, cx_range1(n), .u = u),
                 CX_THEN(mix_four, .a = CX_IN(0, uint64_t), .b = CX_IN(1, uint64_t), .c = CX_IN(2, uint64_t),
                         .d = CX_IN(3, uint64_t), .out = CX_OUT(uint32_t)));
}

/* The clock is u[n]. The leader also reads u[other]. */
static cx_sender *one_round(int words, uint32_t *u, int64_t n, int64_t other) {
  return cx_pipe(CX_FOR(advance, cx_range1(n), .u = u, .by = u + n), checksum(words, u, n),
                 CX_THEN(tick, .sum = CX_IN(0, uint32_t), .other = u + other, .clock = u + n));
}

static uint32_t final_clock(cx_scheduler *s, int words, int64_t n, int64_t other) {
  uint32_t *u = cx_alloc(s, (n + 2) * sizeof *u), clock = 0;
  CHECK(u);
  CHECK_RUN(s, cx_pipe(CX_FILL(u, n + 2, 1U), cx_repeat_n(20, one_round(words, u, n, other)),
                       cx_copy(&clock, u + n, sizeof clock)));
  cx_free(u);
  return clock;
}

TEST_ON(leader_gets_every_part_and_sees_what_the_range_stored, ON_CUDA_GRAPH) {
  static const int64_t sizes[] = {1, 257, 65536, 65537, 200001, 3000001};
  static const int words[] = {1, 3, 8};
  cx_scheduler *cpu = test_open("threads,fuse=off");
  for (const int *w = words; w < words + COUNT_OF(words); ++w) {
    for (const int64_t *n = sizes; n < sizes + COUNT_OF(sizes); ++n) {
      CHECK_EQ(final_clock(s, *w, *n, *n + 1), final_clock(cpu, *w, *n, *n + 1));
      CHECK_EQ(final_clock(s, *w, *n, *n / 2), final_clock(cpu, *w, *n, *n / 2));
    }
  }
}

/* The fence is part of the generated code, so a launch that needs one is compiled anew. */
TEST_WITH(only_a_leader_that_reads_what_the_range_stored_gets_a_fence, OWN_PROCESS) {
  enum { N = 5000 };
  static const struct {
    int64_t other;
    uint64_t compiles;
  } cases[] = {{N + 1, 1}, {N + 2, 1}, {N - 1, 2}, {0, 2}};
  use_fake_driver();
  use_empty_cache();
  cx_scheduler *s = test_open("cuda,mode=graph");
  uint32_t *u = cx_alloc(s, (N + 3) * sizeof *u);
  CHECK(u);
  for (size_t k = 0; k < COUNT_OF(cases); ++k) {
    CHECK_CONTAINS(explanation(s, one_round(1, u, N, cases[k].other)), "1 kernel");
    CHECK_EQ(cx_scheduler_count(s, CX_COUNT_COMPILES), cases[k].compiles);
  }
  cx_free(u);
}
