/* A plan that is kept for a band has, at each size, the kernels, blocks and parameters of a fresh one. */
#include "../reuse/sized_pipelines.h"
#include "support.h"

#include "backend/cuda/gpu.h"
#include "backend/scheduler.h"
#include "run/reuse/sizes.h"

#include <stdlib.h>

static cx_status compile_nothing(compilation *job, cx_error *err) {
  (void)err;
  text_add(&job->code, "no code");
  return CX_OK;
}

/* Kernels are told apart by their source, and the fake driver loads anything. */
static cx_scheduler *open_without_compiling(const char *options) {
  static gpu_compiler idle;
  cx_scheduler *s = test_open(options);
  idle = (gpu_compiler){gpu_of(s)->device.compiler->dialect, compile_nothing};
  gpu_of(s)->device.compiler = &idle;
  return s;
}

/* The allocations fit exactly, or else have room to spare. */
static void check_band(cx_scheduler *s, const sized_pipeline *form, uint32_t top, int *runs, int *kept) {
  cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL);
  const uint32_t stride = top <= 1024 ? 1 : width_of_band(top) / 16 - 1;
  for (int64_t n = top; n >= bottom_of_band(top); n -= stride) {
    for (int spares = 0; spares < 2; ++spares, ++*runs) {
      const sized_arrays a = allocate_sized(s, n, (spares ? top + 1 : n) + form->margin);
      *kept += check_if_kept(own, form->make(a));
      free_sized(a);
    }
  }
  cx_scheduler_close(own);
}

TEST_WITH(plans_that_are_kept_for_bands_equal_fresh_ones_at_every_size, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *const schedulers[] = {open_without_compiling("cuda"), open_without_compiling("cuda,mode=graph")};
  for (size_t k = 0; k < 2 * sized_pipeline_count; ++k) {
    const sized_pipeline *form = &sized_pipelines[k / 2];
    int runs = 0, kept = 0;
    for (uint32_t top = top_of_band(GREATEST_EXACT_SIZE + 1); top <= 1 << 15; top = top_of_band(top + 1))
      check_band(schedulers[k % 2], form, top, &runs, &kept);
    if (form->serves_bands && 2 * kept < runs) FAIL("%s is kept in only %d of %d runs", form->name, kept, runs);
  }
}

/* ---- Random pipelines, which never run ---- */

CX_FOR_KERNEL(read_at, (i), ((double *, to), (const double *, from), (int64_t, at), (int64_t, by)),
              { to[i] += from[by * i + at]; })
CX_FOR_KERNEL(write_at, (i), ((double *, to), (const double *, from), (int64_t, at), (int64_t, by)),
              { to[by * i + at] = from[i]; })
CX_FOR_KERNEL(read_neighbours, (i), ((double *, to), (const double *, from), (int64_t, n)),
              { to[i] = (i > 0 ? from[i - 1] : 0) + (i < n - 1 ? from[i + 1] : 0); })
CX_FOR_KERNEL(read_anywhere, (i), ((double *, to), (const double *, from)), { to[i] = from[(int64_t)to[i]]; })
CX_FOR_KERNEL(read_in_turn, (i), ((double *, to), (const double *, from), (int64_t, at)), {
  if (i >= at) to[i] = from[i % (at + 1)];
})
CX_FOR_KERNEL(add_bytes, (i), ((char *, to), (const char *, from)), { to[i] += from[i]; })
CX_FOR_KERNEL(square_often, (i), ((double *, to), (int64_t, times)), {
  for (int64_t k = 0; k < times; ++k) to[i] *= to[i];
})
CX_FOR_KERNEL(multiply_by, (i), ((double *, to), (const double *, by)), { to[i] *= *by; })
CX_REDUCE_KERNEL(add_up, (i), ((const double *, from)), (double, sum, CX_SUM), { sum += from[i]; })
CX_THEN_KERNEL(store_at, ((double *, to), (int64_t, at), (const double *, sum)), { to[at] = *sum; })
CX_THEN_KERNEL(is_positive, ((const double *, sum), (bool *, is)), { *is = *sum > 0; })

enum { ARRAYS = 6, MAX_DEPTH = 2, PLAIN_KINDS = 14, KINDS = PLAIN_KINDS + 4 };

typedef struct recipe {
  uint64_t random;
  int64_t top, sizes[2];
  bool has_room; /* for three times the top */
  double *arrays[ARRAYS];
} recipe;

static int64_t below(uint64_t *state, int64_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int64_t)((*state >> 33) % (uint64_t)limit);
}

static cx_sender *random_list(recipe *r, int depth);

static cx_sender *random_step(recipe *r, int depth) {
  const int64_t n = r->sizes[below(&r->random, 6) == 0];
  const int64_t places[] = {0, 1, r->top - 3, r->top - r->top / 16, r->top / 2, r->top};
  const int64_t at = r->has_room ? places[below(&r->random, COUNT_OF(places))] : 0;
  const int64_t by = 1 + (r->has_room && below(&r->random, 4) == 0), count = 1 << below(&r->random, 13);
  double *to = r->arrays[below(&r->random, ARRAYS)], *from = r->arrays[below(&r->random, ARRAYS)];
  const cx_range all = cx_range1(n);
  const int64_t kind = below(&r->random, depth < MAX_DEPTH ? KINDS : PLAIN_KINDS);
  cx_sender *body = kind >= PLAIN_KINDS ? random_list(r, depth + 1) : NULL;
  cx_sender *sum = kind >= 8 && kind % 2 == 0 ? CX_REDUCE(add_up, all, .from = from) : NULL;
  cx_sender *test =
      sum && body ? cx_pipe(sum, CX_THEN(is_positive, .sum = CX_IN(0, double), .is = CX_OUT(bool))) : NULL;
  switch (kind) {
  case 0: return CX_FOR(read_at, all, .to = to, .from = from, .at = at, .by = by);
  case 1: return CX_FOR(write_at, all, .to = to, .from = from, .at = at, .by = by);
  case 2: return CX_FOR(read_neighbours, all, .to = to, .from = from, .n = n);
  case 3: return CX_FOR(read_anywhere, all, .to = to, .from = from);
  case 4: return CX_FOR(read_in_turn, all, .to = to, .from = from, .at = at);
  case 5: return CX_FOR(add_bytes, all, .to = (char *)to, .from = (const char *)from);
  case 6: return CX_FOR(square_often, all, .to = to, .times = count);
  case 8:
  case 10: return cx_pipe(sum, CX_FOR(multiply_by, all, .to = to, .by = CX_IN(0, double)), cx_just());
  case 12: return cx_pipe(sum, CX_THEN(store_at, .to = to, .at = at, .sum = CX_IN(0, double)), cx_just());
  case 14: return cx_repeat_until(cx_pipe(body, test));
  case 15: return cx_repeat_n(count, body);
  case 16: return cx_repeat_while(test, body);
  case 17: return cx_when_all(body, random_list(r, MAX_DEPTH));
  default: return CX_FOR(read_at, all, .to = to, .from = from, .at = 0, .by = 1);
  }
}

static cx_sender *random_list(recipe *r, int depth) {
  cx_sender *steps[5];
  const int64_t count = 1 + below(&r->random, COUNT_OF(steps));
  for (int k = 0; k < count; ++k) steps[k] = random_step(r, depth);
  return cx_pipe_n(steps, (size_t)count);
}

static int64_t size_in_band(uint64_t *random, uint32_t top) { return top - below(random, width_of_band(top)); }

/* Returns how many of the runs had a kept plan. */
static int check_recipe(cx_scheduler *s, uint64_t seed, int runs) {
  uint64_t random = seed * 0x9e3779b97f4a7c15U;
  const int64_t octave = GREATEST_EXACT_SIZE << below(&random, TEST_SANITIZED ? 10 : 18), fit = below(&random, 4);
  const uint32_t top = top_of_band(octave + 1 + below(&random, octave));
  const uint32_t other = top_of_band(GREATEST_EXACT_SIZE + 1 + below(&random, octave - GREATEST_EXACT_SIZE + 1));
  cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL);
  int kept = 0;
  for (int run = 0; run < runs; ++run) {
    recipe r = {seed * 0xbf58476d1ce4e5b9U, top, {size_in_band(&random, top)}, fit > 1, {NULL}};
    r.sizes[1] = other == top ? r.sizes[0] : size_in_band(&random, other);
    const int64_t rooms[] = {r.sizes[0], top + 1, 3 * r.top, 3 * r.top + r.sizes[0]};
    for (int k = 0; k < ARRAYS; ++k) CHECK(r.arrays[k] = cx_alloc(s, (size_t)rooms[fit] * sizeof(double)));
    kept += check_if_kept(own, random_list(&r, 0));
    for (int k = 0; k < ARRAYS; ++k) cx_free(r.arrays[k]);
  }
  cx_scheduler_close(own);
  return kept;
}

TEST_WITH(random_plans_that_are_kept_for_bands_equal_fresh_ones, OWN_PROCESS) {
  enum { RUNS = 12 };
  use_fake_driver();
  cx_scheduler *const schedulers[] = {open_without_compiling("cuda"), open_without_compiling("cuda,mode=graph"),
                                      open_without_compiling("cuda,mode=persistent")};
  const char *more = getenv("REUSE_SEEDS");
  const long seeds = more ? strtol(more, NULL, 10) : TEST_SANITIZED ? 150 : 2000;
  long kept = 0;
  for (long seed = 1; seed <= seeds; ++seed) kept += check_recipe(schedulers[seed % 3], (uint64_t)seed, RUNS);
  CHECK_LT(seeds * RUNS, 3 * kept);
}
