/* Which steps of a plain pipe run side by side. */
#include "overlap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ON_OVERLAPPING (ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_CUDA_GRAPH)

/* The harness's pools are too small for the cost rule to be sure of a gain. */
static cx_scheduler *open_wide_pool(void) { return test_open("threads,count=16"); }

/* ---- Reading a plan ---- */

enum { MAX_STEPS = 4096 };

typedef struct plan_reader {
  plan_facts facts;
  int fork_indent; /* 0 outside a fork */
  int before_fork, step, ends[MAX_STEPS];
} plan_reader;

static void read_step(plan_reader *r, char *line) {
  r->step = (int)strtol(line + strlen("step "), &line, 10);
  CHECK_LT(r->step, MAX_STEPS);
  r->ends[r->step] = r->before_fork;
  while (*line == ',') {
    const int end = r->ends[strtol(line + strcspn(line, "0123456789"), &line, 10)];
    if (end > r->ends[r->step]) r->ends[r->step] = end;
  }
}

static void read_line(plan_reader *r, char *line) {
  const int indent = (int)strspn(line, " ");
  line += indent;
  if (indent <= r->fork_indent) r->fork_indent = 0;
  if (strstr(line, "their effects allow")) {
    ++r->facts.forks;
    r->fork_indent = indent;
    r->before_fork = r->facts.chain;
  } else if (strncmp(line, "step ", 5) == 0) {
    read_step(r, line);
  } else if ((strstr(line, "), ") || strncmp(line, "copy ", 5) == 0) && !strstr(line, ": ")) {
    ++r->facts.launches;
    const int end = r->fork_indent ? ++r->ends[r->step] : r->facts.chain + 1;
    if (end > r->facts.chain) r->facts.chain = end;
  }
}

static plan_facts read_plan(cx_op *op) {
  static char *text;
  static plan_reader r;
  free(text);
  FILE *out = open_memstream(&text, &(size_t){0});
  CHECK(out);
  cx_op_explain(op, "text", out);
  fclose(out);
  r = (plan_reader){.facts.text = text};
  char *lines = strdup(text), *rest = NULL;
  CHECK(lines);
  for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) read_line(&r, line);
  free(lines);
  return r.facts;
}

plan_facts run_and_read_plan(cx_scheduler *s, int starts, cx_sender *work) {
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, work), NULL, &err);
  if (!op) FAIL("%s", err.message);
  const plan_facts facts = read_plan(op);
  for (int k = 0; k < starts; ++k) {
    cx_start(op);
    if (cx_wait(op, &err) != CX_OK) FAIL("%s, with this plan:\n%s", err.message, facts.text);
  }
  cx_op_destroy(op);
  return facts;
}

/* ---- Cholesky ---- */

CX_SHARED(enum {B = 16};)
enum { TILES = 7, N = TILES * B, CHOLESKY_STEPS = TILES * (TILES + 1) * (TILES + 2) / 6 };

CX_THEN_KERNEL(factor, ((int, ld), (double *, a)), {
  for (int k = 0; k < B; ++k) {
    const double pivot = a[k * ld + k] = sqrt(a[k * ld + k]);
    for (int i = k + 1; i < B; ++i) a[i * ld + k] /= pivot;
    for (int i = k + 1; i < B; ++i)
      for (int j = k + 1; j <= i; ++j) a[i * ld + j] -= a[i * ld + k] * a[j * ld + k];
  }
})

CX_FOR_KERNEL(solve, (i), ((int, ld), (const double *, l), (double *, a)), {
  double *row = a + i * ld;
  for (int j = 0; j < B; ++j) {
    double rest = row[j];
    for (int k = 0; k < j; ++k) rest -= row[k] * l[j * ld + k];
    row[j] = rest / l[j * ld + j];
  }
})

/* This one finds its three tiles by itself. */
CX_FOR_KERNEL(update, (i, j), ((int, ld), (double *, m), (int64_t, a), (int64_t, b), (int64_t, c)), {
  for (int k = 0; k < B; ++k) m[c + i * ld + j] -= m[a + i * ld + k] * m[b + j * ld + k];
})

typedef struct matrix {
  double *data;
  int ld; /* B if it is stored tile by tile */
} matrix;

static int64_t tile(matrix m, int i, int j) { return m.ld == B ? (i * TILES + j) * B * B : (i * m.ld + j) * B; }

static cx_sender *cholesky(matrix m) {
  cx_sender *all = cx_pass();
  for (int k = 0; k < TILES; ++k) {
    double *pivot = m.data + tile(m, k, k);
    all = cx_pipe(all, CX_THEN(factor, .ld = m.ld, .a = pivot));
    for (int i = k + 1; i < TILES; ++i)
      all = cx_pipe(all, CX_FOR(solve, cx_range1(B), .ld = m.ld, .l = pivot, .a = m.data + tile(m, i, k)));
    for (int i = k + 1; i < TILES; ++i)
      for (int j = k + 1; j <= i; ++j)
        all = cx_pipe(all, CX_FOR(update, cx_range2(B, B), .ld = m.ld, .m = m.data, .a = tile(m, i, k),
                                  .b = tile(m, j, k), .c = tile(m, i, j)));
  }
  return all;
}

static double *element(matrix m, int i, int j) { return &m.data[tile(m, i / B, j / B) + i % B * m.ld + j % B]; }

/* Its factor has 2 in all of the lower triangle. */
static matrix new_matrix(cx_scheduler *s, int ld) {
  const matrix m = {pinned_bytes(s, sizeof(double[N][N + 3])), ld};
  for (int i = 0; i < N; ++i)
    for (int j = 0; j <= i; ++j) *element(m, i, j) = 4 * (j + 1);
  return m;
}

static void check_factor(matrix m) {
  for (int i = 0; i < N; ++i)
    for (int j = 0; j <= i; ++j) CHECK_EQ(*element(m, i, j), 2);
}

static void check_cholesky(cx_scheduler *s) {
  static const int strides[] = {B, N, N + 3};
  for (size_t k = 0; k < COUNT_OF(strides); ++k) {
    const matrix m = new_matrix(s, strides[k]);
    const plan_facts plan = run_and_read_plan(s, 1, cholesky(m));
    check_factor(m);
    CHECK_EQ(plan.launches, CHOLESKY_STEPS);
    CHECK_EQ(plan.chain, 3 * TILES - 2);
  }
}

static void check_cholesky_in_loops(cx_scheduler *s) {
  const matrix m = new_matrix(s, N), fresh = new_matrix(s, N);
  cx_sender *round = cx_pipe(cx_copy(m.data, fresh.data, sizeof(double[N][N])), cholesky(m));
  CHECK_EQ(run_and_read_plan(s, 1, cx_repeat_n(5, cx_ref(round))).forks, 1);
  check_factor(m);
  CHECK_EQ(run_and_read_plan(s, 2, cx_repeat_until(cx_pipe(round, cx_iteration(), device_at_least(2)))).forks, 1);
  check_factor(m);
}

TEST_ON(tiled_cholesky_gets_its_task_graph_in_either_layout, ON_OVERLAPPING) {
  if (s->spec.fuse) check_cholesky(s);
}

/* On cuda with mode=auto, so short a round stays a persistent kernel. */
TEST_ON(rounds_of_a_loop_overlap_their_steps, ON_SHUFFLE_GRAPH | ON_CUDA_GRAPH) {
  if (s->spec.fuse) check_cholesky_in_loops(s);
}

TEST(pool_runs_tiled_cholesky_as_a_task_graph) {
  check_cholesky(open_wide_pool());
  check_cholesky_in_loops(open_wide_pool());
  cx_scheduler *alone = test_open("threads,count=1");
  CHECK_EQ(run_and_read_plan(alone, 1, cholesky(new_matrix(alone, B))).forks, 0);
}

TEST_ON(nothing_overlaps_with_fusion_off, ON_THREADS | ON_DEVICE | UNFUSED) {
  const matrix m = new_matrix(s, B);
  CHECK_EQ(run_and_read_plan(s, 1, cholesky(m)).chain, CHOLESKY_STEPS);
  check_factor(m);
}

TEST_ON(nothing_overlaps_where_steps_run_in_turn_anyway, ON_SERIAL | ON_SHUFFLE_STREAM | ON_CUDA_STREAM) {
  const matrix m = new_matrix(s, B);
  CHECK_EQ(run_and_read_plan(s, 1, cholesky(m)).forks, 0);
  check_factor(m);
}

/* ---- The cost rule ---- */

CX_FOR_KERNEL(churn, (i), ((int64_t, rounds), (int64_t *, x)), {
  for (int64_t k = 0; k < rounds; ++k) x[i] = (x[i] * 5 + k) & 0xffff;
})

static cx_sender *churning(int64_t *x, int64_t n, int64_t rounds) {
  return CX_FOR(churn, cx_range1(n), .rounds = rounds, .x = x);
}

enum { LONG = 20000 };

static void check_cost_rule(cx_scheduler *s) {
  enum { WIDE = 1 << 20 };
  int64_t *x = device_array(s, 2 * WIDE), *y = x + WIDE;
  CHECK_EQ(run_and_read_plan(s, 1, cx_pipe(churning(x, 1, LONG), churning(y, 1, LONG))).forks, 1);
  CHECK_EQ(run_and_read_plan(s, 1, cx_pipe(churning(x, 1, LONG), churning(x, 1, LONG))).launches, 1);
  CHECK_EQ(run_and_read_plan(s, 1, cx_pipe(churning(x, 1, 20), churning(y, 1, 20))).launches, 1);
  CHECK_EQ(run_and_read_plan(s, 0, cx_pipe(churning(x, WIDE, LONG), churning(y, WIDE, LONG))).launches, 1);
  cx_sender *light = cx_pass();
  for (int64_t k = 0; k < 200; ++k) light = cx_pipe(light, add_to(x + 256 * k, 1 + k, 1));
  CHECK_EQ(run_and_read_plan(s, 1, light).forks, 0);
}

TEST_ON(only_long_steps_that_leave_room_overlap, ON_OVERLAPPING) {
  if (s->spec.fuse) check_cost_rule(s);
}

TEST(only_long_steps_that_leave_room_overlap_in_a_pool) { check_cost_rule(open_wide_pool()); }

TEST_ON(copies_to_and_from_a_device_overlap_each_other, ON_OVERLAPPING) {
  if (!s->spec.fuse) return;
  enum { PART = 1 << 17, PARTS = 4 };
  int64_t *host = pinned_array(s, PARTS * PART), *x = device_array(s, PARTS * PART);
  cx_sender *all = cx_pass();
  for (int64_t k = 0; k < PARTS; ++k)
    all = cx_pipe(all, cx_copy(x + k * PART, host + k * PART, PART * sizeof *x), add_to(x + k * PART, PART, k),
                  cx_copy(host + k * PART, x + k * PART, PART * sizeof *x));
  CHECK_EQ(run_and_read_plan(s, 2, all).chain, 3);
  for (int64_t k = 0; k < PARTS * PART; ++k) CHECK(host[k] == k / PART * 2);
}

/* ---- What orders everything ---- */

CX_THEN_KERNEL(check_sign, ((const int64_t *, x)), {
  if (*x < 0) cx_kernel_fail(CX_ERR_INVALID, "negative", *x);
})

CX_THEN_KERNEL(poke, ((int64_t *const *, where)), { **where += 1; })

TEST_ON(steps_do_not_pass_one_that_fails_synchronises_or_follows_a_pointer, ON_OVERLAPPING | ON_THREADS) {
  int64_t *x = device_array(insisting(s), 16), *cell = pinned_array(s, 1), **where = pinned_bytes(s, sizeof *where);
  *where = cell;
  cx_sender *const obstacles[] = {CX_THEN(check_sign, .x = cell), tick(cell), CX_THEN(poke, .where = where)};
  for (size_t k = 0; k < COUNT_OF(obstacles); ++k) {
    const plan_facts plan = run_and_read_plan(s, 1,
                                              cx_pipe(churning(x, 2, LONG), churning(x + 2, 3, LONG), obstacles[k],
                                                      churning(x + 5, 4, LONG), churning(x + 9, 5, LONG)));
    CHECK_EQ(plan.forks, 2);
    CHECK_EQ(plan.chain, 3);
  }
}

TEST_ON(failure_skips_the_overlapped_steps_after_it, ON_OVERLAPPING | ON_THREADS) {
  int64_t *x = pinned_array(insisting(s), 8);
  x[7] = -1;
  CHECK_FAILS(s,
              cx_pipe(add_to(x, 1, 1), add_to(x + 1, 2, 1), CX_THEN(check_sign, .x = x + 7), add_to(x + 3, 1, 1),
                      add_to(x + 4, 3, 1)),
              CX_ERR_INVALID, "negative");
  for (int k = 0; k < 7; ++k) CHECK_EQ(x[k], k < 3);
}

/* ---- Size ---- */

CX_THEN_KERNEL(peek, ((const int64_t *, window), (int64_t, n), (int64_t *, seen)), {
  for (int64_t k = 0; k < n && !*seen; ++k) *seen = window[k];
})

/* Each step may read a window of its own, which overlaps thousands of others. They are too many for one graph. */
TEST(tangled_windows_of_a_long_run_keep_their_order) {
  enum { STEPS = 70000, WINDOW = 20000 };
  cx_scheduler *s = insisting(test_open("shuffle"));
  int64_t *x = pinned_array(s, STEPS + WINDOW), *seen = pinned_array(s, STEPS);
  cx_sender *all = cx_pass();
  for (int64_t k = 0; k < STEPS; ++k) {
    if (k % 1000 == 0) all = cx_pipe(all, fill(x + k, WINDOW, 1 + k / 1000));
    all = cx_pipe(all, CX_THEN(peek, .window = x + k, .n = WINDOW, .seen = seen + k));
  }
  CHECK_RUN(s, all);
  for (int64_t k = 0; k < STEPS; ++k) CHECK(seen[k] == 1 + k / 1000);
}
