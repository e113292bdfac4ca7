/* The version of a kernel with `restrict` pointers runs only where that is true, and gives the bits of the others. */
#include "support.h"

#include <stdatomic.h>
#include <string.h>

enum { NY = 12, NX = 40, CELLS = NY * NX, ROUNDS = 4 };

/* ---- Which launches get it ---- */

static atomic_int unchecked_calls;

/* KERNEL defines a copy of the descriptor too, whose `run_disjoint` counts its calls. That needs no such version from
 * the compiler. */
#define KERNEL(name, params, ...)                                                    \
  CX_FOR_KERNEL(name, (y, x), params, __VA_ARGS__)                                   \
  static void count_##name(const void *args, int64_t begin, int64_t end, void *to) { \
    ++unchecked_calls;                                                               \
    cx_kernel_of_##name.run(args, begin, end, to);                                   \
  }                                                                                  \
  static const cx_kernel_ *watched_##name(void) {                                    \
    static cx_kernel_ copy;                                                          \
    if (!copy.size) copy = cx_kernel_of_##name;                                      \
    copy.run_disjoint_ = count_##name;                                               \
    return &copy;                                                                    \
  }
#define STEP(name, ...) \
  cx_launch_(watched_##name(), CX_KIND_FOR_, &(struct cx_args_##name){cx_range2(NY, NX), __VA_ARGS__}, #__VA_ARGS__)

CX_SHARED(typedef struct pair { float *p, *q; } pair;)

static float global[CELLS];

static float unseen(const float *p, int64_t k) { return p[k]; }

KERNEL(add, ((float *, out), (const float *, a), (const float *, b)),
       { out[y * 40 + x] = a[y * 40 + x] + b[y * 40 + x]; })
KERNEL(set_both, ((float *, out), (pair, both)), { out[y * 40 + x] = both.p[y * 40 + x] = 1; })
KERNEL(set_either, ((float *, out), (float *, other), (const float *, a)),
       { (x % 2 ? out : other)[y * 40 + x] = a[y * 40 + x]; })
KERNEL(gather, ((float *, out), (const float *, a), (const int *, at)), { out[y * 40 + x] = a[at[y * 40 + x]]; })
KERNEL(follow, ((float *, out), (float *const *, table)), { out[y * 40 + x] = table[0][y * 40 + x]; })
KERNEL(read_global, ((float *, out)), { out[y * 40 + x] = global[y * 40 + x]; })
KERNEL(call_unseen, ((float *, out), (const float *, a)), { out[y * 40 + x] = unseen(a, y * 40 + x); })
KERNEL(compare, ((float *, out), (const float *, a)), { out[y * 40 + x] = out == a; })
KERNEL(count, ((float *, out), (const float *, a)), { cx_atomic_add(out, a[y * 40 + x]); })
KERNEL(wrap, ((int64_t, ny), (int64_t, nx), (float, out, [ny][nx]), (const float, a, [ny][nx])),
       { out[y][x] = a[y > 0 ? y - 1 : ny - 1][x] + a[y + 1 < ny ? y + 1 : 0][x] + a[y][x == 0 ? nx - 1 : x - 1]; })

static cx_scheduler *open_with_avx2(const char *scheduler) {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2")) test_skip("this CPU has no AVX2");
#endif
  return test_open(scheduler);
}

static bool runs_unchecked(cx_scheduler *s, cx_sender *round) {
  unchecked_calls = 0;
  CHECK_RUN(s, cx_repeat_n(ROUNDS, round));
  return unchecked_calls > 0;
}

static void *zeros(cx_scheduler *s) {
  void *p = cx_alloc(s, CELLS * sizeof(float));
  CHECK(p);
  return memset(p, 0, CELLS * sizeof(float));
}

/* On one thread, since the launches whose arrays are shifted into each other would race on two. */
TEST(checks_are_dropped_only_if_no_written_byte_has_two_pointers) {
  cx_scheduler *s = open_with_avx2("serial");
  static float all[3 * CELLS];
  float *u = all, *v = u + CELLS, *w = v + CELLS;
  CHECK(runs_unchecked(s, STEP(add, .out = v, .a = u, .b = w)));
  CHECK(runs_unchecked(s, STEP(add, .out = v, .a = u, .b = u)));
  CHECK(!runs_unchecked(s, STEP(add, .out = v, .a = u, .b = v)));
  CHECK(!runs_unchecked(s, STEP(add, .out = v, .a = u + 1, .b = w)));
  CHECK(!runs_unchecked(s, STEP(add, .out = v, .a = u, .b = w - 1)));
  CHECK(runs_unchecked(s, STEP(set_both, .out = u, .both = {v, u})));
  CHECK(!runs_unchecked(s, STEP(set_both, .out = u, .both = {u, v})));
  CHECK(runs_unchecked(s, STEP(set_either, .out = u, .other = v, .a = w)));
  CHECK(!runs_unchecked(s, STEP(set_either, .out = u, .other = v, .a = v)));
}

static cx_status on_host(cx_call *call, void *user) {
  (void)call, (void)user;
  return CX_OK;
}

TEST(checks_are_dropped_in_a_loop_that_the_host_runs) {
  cx_scheduler *s = open_with_avx2("serial");
  static float u[CELLS], v[CELLS];
  CHECK(runs_unchecked(s, cx_pipe(STEP(add, .out = v, .a = u, .b = u), cx_then(on_host, NULL))));
  CHECK(!runs_unchecked(s, cx_pipe(STEP(add, .out = v, .a = u, .b = v), cx_then(on_host, NULL))));
}

TEST(checks_stay_where_the_memory_that_a_kernel_reaches_is_not_known) {
  cx_scheduler *s = open_with_avx2("threads,count=2");
  static float plain[CELLS];
  float *u = zeros(s), *v = zeros(s);
  int *at = zeros(s);
  CHECK(runs_unchecked(s, STEP(wrap, .ny = NY, .nx = NX, .out = v, .a = u)));
  CHECK(runs_unchecked(s, STEP(wrap, .ny = NY, .nx = NX, .out = u, .a = v)));
  CHECK(runs_unchecked(s, STEP(gather, .out = u, .a = v, .at = at)));
  CHECK(!runs_unchecked(s, STEP(gather, .out = u, .a = plain, .at = at)));
  CHECK(!runs_unchecked(s, STEP(follow, .out = u, .table = &u)));
  CHECK(!runs_unchecked(s, STEP(read_global, .out = global)));
  CHECK(!runs_unchecked(s, STEP(call_unseen, .out = u, .a = u)));
  CHECK(!runs_unchecked(s, STEP(compare, .out = u, .a = u)));
  CHECK(!runs_unchecked(s, STEP(count, .out = u, .a = v)));
  cx_free(u);
  cx_free(v);
  cx_free(at);
}

TEST(tiles_need_the_same_proof) {
  cx_scheduler *s = with_cache(open_with_avx2("threads,count=2"), 2 << 10);
  float *u = zeros(s), *v = zeros(s);
  for (int in_place = 0; in_place < 2; ++in_place) {
    unchecked_calls = 0;
    cx_sender *round =
        cx_pipe(STEP(add, .out = v, .a = in_place ? v : u, .b = u), STEP(add, .out = u, .a = v, .b = in_place ? u : v));
    CHECK_CONTAINS(run_and_explain(s, cx_repeat_n(ROUNDS, round)), "deep");
    CHECK_EQ(unchecked_calls == 0, in_place);
  }
  cx_free(u);
  cx_free(v);
}

/* ---- What it computes ---- */

/* The first array only suggests a width, which may be wrong. */
CX_FOR_KERNEL(mark, (z, y, x),
              ((int64_t, guess), (const float, hint, [1][1][guess]), (int64_t, shift), (float, u, [2][3][40])), {
                const int64_t left = x == 0 ? guess - 1 : x - 1, right = x + 1 < guess ? x + 1 : 0;
                u[z][y][x - shift] += (float)(100 + left + 200 * right);
              })

static void check_marks(cx_run_fn_ *unchecked, const struct cx_args_mark *args, int64_t begin, int64_t end) {
  float right[2 * 3 * NX] = {0}, got[2 * 3 * NX] = {0};
  struct cx_args_mark with = *args;
  with.u = right;
  cx_kernel_of_mark.run(&with, begin, end, NULL);
  with.u = got;
  unchecked(&with, begin, end, NULL);
  for (int k = 0; k < 2 * 3 * NX; ++k) CHECK_EQ(got[k], right[k]);
}

TEST(each_column_runs_once_wherever_a_call_begins_and_ends) {
  open_with_avx2("serial");
  cx_run_fn_ *unchecked = cx_kernel_of_mark.run_disjoint_;
  if (!unchecked) test_skip("this compiler makes no such version");
  for (int64_t width = 1; width <= NX; ++width)
    for (int64_t guess = width - 1; guess <= width + 3; ++guess)
      for (int64_t shift = -1; shift <= 1; ++shift)
        for (int64_t skipped = 0; skipped < width && skipped < 12; ++skipped)
          check_marks(unchecked,
                      &(struct cx_args_mark){cx_slice3(0, 2, 0, 3, shift, shift + width), guess, NULL, shift, NULL},
                      skipped, 5 * width + skipped);
}

/* It must compile with no warning about the start of a row, where it does not run. */
CX_FOR_KERNEL(larger_neighbour, (y, x), ((const float, u, [2][40]), (float, v, [2][40])),
              { v[y][x] = u[y][x - 1] > u[y][x + 1] ? u[y][x - 1] : u[y][x + 1]; })

TEST(start_of_a_row_of_fixed_width_may_be_left_out) {
  float u[2 * NX], v[2 * NX] = {0};
  for (int k = 0; k < 2 * NX; ++k) u[k] = (float)k;
  CHECK_RUN(test_open("serial"), cx_repeat_n(2, CX_FOR(larger_neighbour, cx_slice2(0, 2, 1, NX - 1), .u = u, .v = v)));
  for (int k = 0; k < 2 * NX; ++k) CHECK_EQ(v[k], k % NX == 0 || k % NX == NX - 1 ? 0 : k + 1);
}
