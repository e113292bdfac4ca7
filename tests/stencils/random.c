/* Random loops of stencils on integers, and of accesses that only look like stencils. Fused and tiled, each must leave
 * the bits that it leaves with fuse=off. STENCIL_SEEDS in the environment asks for more of them. */
#include "harness/seeded.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

CX_SHARED(
    typedef struct { int64_t planes, rows, cols; } grid; typedef struct { int planes, rows, cols; } reach;
    typedef struct {
      uint32_t *out;
      const uint32_t *in;
      reach by;
      int edge;
    } taps;
    enum {FLAT, MODULO, TESTED, CLAMPED, SKIPPED, MIRRORED, FROM_DATA, FIXED, EDGE_KINDS};

    static inline int64_t cell(grid g, int64_t z, int64_t y, int64_t x) { return (z * g.rows + y) * g.cols + x; }

    static inline int64_t moved(int64_t k, int by, int64_t n, int edge) {
      switch (edge) {
      case MODULO: return (k + by + 4 * n) % n;
      case TESTED: return k + by < 0 ? k + by + n : k + by >= n ? k + by - n : k + by;
      case CLAMPED: return k + by < 0 ? 0 : k + by < n ? k + by : n - 1;
      case MIRRORED: return by ? n - 1 - k : k;
      case FIXED: return n / 2;
      default: return k + by;
      }
    }

    static inline uint32_t neighbour(const grid *g, taps t, int64_t z, int64_t y, int64_t x) {
      if (t.edge == FROM_DATA) return t.in[t.in[cell(*g, z, y, x)] % (uint32_t)(g->planes * g->rows * g->cols)];
      z = moved(z, t.by.planes, g->planes, t.edge);
      y = moved(y, t.by.rows, g->rows, t.edge);
      x = moved(x, t.by.cols, g->cols, t.edge);
      if (t.edge == SKIPPED && (z < 0 || y < 0 || x < 0 || z >= g->planes || y >= g->rows || x >= g->cols)) return 1;
      return t.in[cell(*g, z, y, x)];
    }

    static inline void mix(grid g, taps t, taps other, uint32_t gain, int64_t z, int64_t y, int64_t x) {
      uint32_t *own = &t.out[cell(g, z, y, x)];
      *own = *own * gain + neighbour(&g, t, z, y, x) + 3 * neighbour(&g, other, z, y, x) + (*own >> 7);
    })

CX_FOR_KERNEL(mix2, (y, x), ((grid, g), (taps, t), (taps, other), (const uint32_t *, gain)),
              { mix(g, t, other, gain ? *gain : 5, 0, y, x); })
CX_FOR_KERNEL(mix3, (z, y, x), ((grid, g), (taps, t), (taps, other), (const uint32_t *, gain)),
              { mix(g, t, other, gain ? *gain : 5, z, y, x); })

CX_FOR_KERNEL(blur, (z, y, x), ((grid, g), (taps, t)), {
  uint32_t sum = 0;
  for (int up = -abs(t.by.rows); up <= abs(t.by.rows); ++up)
    for (int left = 0; left < abs(t.by.cols) + 1; ++left) sum = 3 * sum + t.in[cell(g, z, y + up, x - left)];
  t.out[cell(g, z, y, x)] = sum;
})

CX_FOR_KERNEL(chequer, (z, y, x), ((grid, g), (uint32_t *, u), (int, colour)), {
  const int64_t c = cell(g, z, y, x);
  if (((y + x) & 1) == colour) u[c] += 3 * u[c - 1] + u[c + 1] + 5 * u[c - g.cols] + (u[c + g.cols] >> 3);
})

CX_FOR_KERNEL(push, (z, y, x), ((grid, g), (taps, t)),
              { t.out[cell(g, z + t.by.planes, y + t.by.rows, x + t.by.cols)] ^= 7 * t.in[cell(g, z, y, x)]; })

CX_FOR_KERNEL(wall, (a, b), ((uint32_t *, to), (const uint32_t *, from), (int64_t, per_a), (int64_t, per_b)),
              { to[a * per_a + b * per_b] += 3 * from[a * per_a + b * per_b]; })

CX_FOR_KERNEL(both_walls, (z, y), ((grid, g), (uint32_t *, u)), {
  u[cell(g, z, y, 0)] = u[cell(g, z, y, 1)] + 1;
  u[cell(g, z, y, g.cols - 1)] = u[cell(g, z, y, g.cols - 2)] + 2;
})

CX_THEN_KERNEL(source, ((uint32_t *, at), (const int64_t *, round)), { *at = 3 * *at + (uint32_t)*round; })
CX_THEN_KERNEL(tick, ((uint32_t *, clock), (const uint32_t *, by)), { *clock = 5 * *clock + *by; })

CX_REDUCE_KERNEL(checksum, (z, y, x), ((grid, g), (taps, t)), (uint32_t, sum, CX_SUM),
                 { sum += neighbour(&g, t, z, y, x) * (uint32_t)(x + 1); })

enum { FIELDS = 3, MAX_REACH = 3, MAX_STEPS = 5, SEEDS = 600, SEEDS_ON_A_GPU = 24, PARTS = 3 };

typedef struct problem {
  uint64_t state;
  grid g;
  int64_t field_cells; /* with padding, into which flat neighbours may run */
  int edge;            /* that most of its taps have */
  uint32_t *memory;    /* the fields, and then a clock and its step */
} problem;

static int below(problem *p, int64_t n) { return seeded_below(&p->state, n); }

static uint32_t *field(const problem *p, int k) {
  return p->memory + k % FIELDS * p->field_cells + (p->field_cells - cell(p->g, p->g.planes, 0, 0)) / 2;
}

static uint32_t *clock_of(const problem *p) { return p->memory + FIELDS * p->field_cells; }

static int any_offset(problem *p) {
  const int most = below(p, 4) ? 1 : MAX_REACH;
  return below(p, 2 * most + 1) - most;
}

static taps any_taps(problem *p, int out) {
  taps t = {field(p, out), field(p, out + 1 + below(p, FIELDS - 1)), {0, 0, 0}, p->edge};
  if (!below(p, 4)) return t;
  t.by.planes = p->g.planes > 1 ? any_offset(p) : 0;
  t.by.rows = any_offset(p);
  t.by.cols = any_offset(p);
  if (!below(p, 12)) t.edge = below(p, EDGE_KINDS);
  if (!below(p, 12)) t.in += below(p, 2) ? p->g.cols : 1;
  return t;
}

/* Most steps have the same range, so that they may fuse. */
static cx_range any_range(problem *p, int64_t rim, bool has_planes) {
  int64_t margins[6];
  const bool is_ragged = !below(p, 4);
  for (int side = 0; side < 6; ++side) margins[side] = rim + (is_ragged ? below(p, 4) : 0);
  if (!below(p, 16)) margins[2] = p->g.rows - margins[3] - 1 - below(p, 4);
  if (p->g.planes == 1) margins[0] = margins[1] = 0;
  return has_planes ? cx_slice3(margins[0], p->g.planes - margins[1], margins[2], p->g.rows - margins[3], margins[4],
                                p->g.cols - margins[5])
                    : cx_slice2(margins[2], p->g.rows - margins[3], margins[4], p->g.cols - margins[5]);
}

static cx_sender *any_wall(problem *p, uint32_t *u) {
  const grid g = p->g;
  const int64_t extents[] = {g.planes, g.rows, g.cols}, pitches[] = {g.rows * g.cols, g.cols, 1};
  const int normal = g.planes > 1 ? below(p, 3) : 1 + below(p, 2), a = normal == 0, b = normal == 2 ? 1 : 2;
  const int64_t n = extents[normal], layers[][2] = {{0, 1}, {n - 1, n - 2}, {0, n - 2}, {n / 2, n / 2 + 1}};
  const int64_t *layer = layers[below(p, 4)];
  return CX_FOR(wall, cx_range2(extents[a], extents[b]), .to = u + layer[0] * pitches[normal],
                .from = u + layer[1] * pitches[normal], .per_a = pitches[a], .per_b = pitches[b]);
}

static cx_sender *any_mix(problem *p, int out, int64_t rim) {
  const bool has_planes = p->g.planes > 1 || p->edge % 2;
  const cx_range range = any_range(p, rim, has_planes);
  const taps t = any_taps(p, out), other = any_taps(p, out);
  const uint32_t *gain = below(p, 3) ? NULL : clock_of(p);
  return has_planes ? CX_FOR(mix3, range, .g = p->g, .t = t, .other = other, .gain = gain)
                    : CX_FOR(mix2, range, .g = p->g, .t = t, .other = other, .gain = gain);
}

static cx_sender *any_step(problem *p, int64_t rim) {
  const int out = below(p, FIELDS), kind = below(p, 20);
  const grid g = p->g;
  uint32_t *u = field(p, out), *point = u + below(p, cell(g, g.planes, 0, 0));
  if (kind >= 10) return any_mix(p, out, rim);
  const cx_range range = any_range(p, kind == 1 ? 1 : rim, true);
  const taps t = any_taps(p, out);
  switch (kind) {
  case 0: return CX_FOR(blur, range, .g = g, .t = t);
  case 1: return CX_FOR(chequer, range, .g = g, .u = u, .colour = below(p, 2));
  case 2: return CX_FOR(push, range, .g = g, .t = t);
  case 3: return CX_FOR(both_walls, cx_range2(g.planes, g.rows), .g = g, .u = u);
  case 4:
  case 5: return any_wall(p, u);
  case 6:
  case 7: return cx_pipe(cx_iteration(), CX_THEN(source, .at = point, .round = CX_IN(0, int64_t)));
  case 8: return CX_THEN(tick, .clock = clock_of(p), .by = below(p, 6) ? clock_of(p) + 1 : point);
  default:
    if (below(p, 2)) return any_mix(p, out, rim);
    return cx_pipe(CX_REDUCE(checksum, range, .g = g, .t = t),
                   CX_THEN(tick, .clock = clock_of(p), .by = CX_IN(0, uint32_t)));
  }
}

/* With or without the padding, which some steps reach into. */
static cx_sender *any_swap(problem *p) {
  const int k = below(p, FIELDS);
  if (!below(p, 4)) return cx_swap(field(p, k), field(p, k + 1), cell(p->g, p->g.planes, 0, 0) * sizeof *p->memory);
  return cx_swap(p->memory + k * p->field_cells, p->memory + (k + 1) % FIELDS * p->field_cells,
                 p->field_cells * sizeof *p->memory);
}

typedef struct outcome {
  uint32_t *cells;
  size_t bytes;
  const char *plan;
} outcome;

static outcome run_seed(cx_scheduler *s, int seed) {
  problem p = {.state = (uint64_t)seed * 0x9e3779b97f4a7c15U};
  const bool is_solid = !below(&p, 3);
  p.g.planes = is_solid ? 12 + below(&p, 12) : 1;
  p.g.rows = 12 + below(&p, is_solid ? 12 : 80);
  p.g.cols = 12 + below(&p, is_solid ? 12 : 80);
  p.field_cells = cell(p.g, p.g.planes + 2 * (MAX_REACH + 1), 0, 0);
  p.edge = below(&p, SKIPPED + 1);
  with_cache(s, (is_solid ? 8192 : 512) << below(&p, 5));
  outcome o = {.bytes = (size_t)(FIELDS * p.field_cells + 2) * sizeof *o.cells};
  o.cells = malloc(o.bytes);
  p.memory = cx_alloc(s, o.bytes);
  CHECK(o.cells && p.memory);
  for (size_t k = 0; k < o.bytes / sizeof *o.cells; ++k) o.cells[k] = (uint32_t)(k * 2654435761U >> 5);
  const int64_t rim = p.edge == FLAT && below(&p, 8) ? MAX_REACH : 0;
  cx_sender *body = any_step(&p, rim);
  for (int swaps = below(&p, 5) - 2; swaps > 0; --swaps) body = cx_pipe(body, any_swap(&p), any_step(&p, rim));
  for (int more = below(&p, MAX_STEPS); more > 0; --more) body = cx_pipe(body, any_step(&p, rim));
  o.plan = run_and_explain(s, cx_pipe(cx_copy(p.memory, o.cells, o.bytes),
                                      cx_repeat_n(1 + below(&p, below(&p, 4) ? 12 : 40), body),
                                      cx_copy(o.cells, p.memory, o.bytes)));
  cx_free(p.memory);
  return o;
}

typedef struct tally {
  int seeds, fused, tiled, framed, wrapped;
} tally;

/* Takes every so many seeds, from `first`. */
static tally compare_with_unfused(cx_scheduler *s, int first) {
  const char *wanted = getenv("STENCIL_SEEDS");
  const long last = wanted ? strtol(wanted, NULL, 10) : test_is_on(ON_GPU) ? SEEDS_ON_A_GPU : SEEDS;
  tally found = {0};
  cx_scheduler *plain = test_open("threads,count=1,fuse=off");
  for (int seed = first; seed <= last; seed += PARTS, ++found.seeds) {
    test_restart_clock(); /* tiles that would never be chosen can take NVRTC a quarter of a minute */
    const outcome right = run_seed(plain, seed), got = run_seed(s, seed);
    if (memcmp(right.cells, got.cells, got.bytes) != 0) FAIL("seed %d differs, with this plan:\n%s", seed, got.plan);
    found.fused += strstr(got.plan, "fused: mix") != NULL;
    found.tiled += strstr(got.plan, " deep, in") != NULL;
    found.framed += strstr(got.plan, "launches of their own") != NULL;
    found.wrapped += strstr(got.plan, "that wrap") != NULL;
    free(right.cells);
    free(got.cells);
  }
  if (wanted)
    printf("%d seeds, %d fused, %d tiled, %d framed, %d wrapped\n", found.seeds, found.fused, found.tiled, found.framed,
           found.wrapped);
  return found;
}

/* A GPU gets too few seeds for shares of them to be sure. */
static void check_part(cx_scheduler *s, int first) {
  if (TEST_SANITIZED && first > 1 && !getenv("STENCIL_SEEDS")) test_skip("too slow under a sanitizer");
  const tally found = compare_with_unfused(s, first);
  if (!s->spec.fuse || test_is_on(ON_GPU)) return;
  CHECK_LT(found.seeds, 50 * found.fused);
  if (!test_is_on(ON_SHUFFLE_STREAM)) CHECK_LT(found.seeds, 5 * found.tiled);
  if (test_is_on(ON_SHUFFLE_GRAPH)) CHECK(found.framed > 0 && found.wrapped > 0);
}

/* Each seed makes a GPU compile several kernels, so the seeds are shared among processes. */
TEST_ON(random_stencil_loops_equal_their_unfused_form_1, ON_SERIAL | ON_THREADS | ON_DEVICE) { check_part(s, 1); }
TEST_ON(random_stencil_loops_equal_their_unfused_form_2, ON_SERIAL | ON_THREADS | ON_DEVICE) { check_part(s, 2); }
TEST_ON(random_stencil_loops_equal_their_unfused_form_3, ON_SERIAL | ON_THREADS | ON_DEVICE) { check_part(s, 3); }
