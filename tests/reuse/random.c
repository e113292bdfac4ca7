/* Random pipelines, each run many times with other memory, aliasing, sizes and scalars, against a CPU's fresh plans. */
#include "backend/backend.h"
#include "harness/kernels.h"
#include "run/reuse/kept_plans.h"

#include <stdlib.h>

enum { PRIME = 10007, ARRAYS = 4, ROOM = 128, WIRINGS = 3, RUNS = 24, MAX_STEPS = 7 };

CX_SHARED(
    enum {MODULUS = 10007}; typedef struct {
      int64_t *to;
      const int64_t *from;
    } pair;
    typedef struct {
      int shift;
      double weight;
    } options;)

CX_FOR_KERNEL(scale, (i), ((int64_t *, to), (const int64_t *, from), (double, a), (float, b)),
              { to[i] = (from[i] * (int64_t)a + (int64_t)b) % MODULUS; })
CX_FOR_KERNEL(smooth, (i), ((int64_t *, to), (const int64_t *, from), (int64_t, n)),
              { to[i] = (from[i] + (i > 0 ? from[i - 1] : 0) + (i < n - 1 ? 2 * from[i + 1] : 0)) % MODULUS; })
CX_FOR_KERNEL(gather, (i), ((int64_t *, to), (const int64_t *, from), (int64_t, n)),
              { to[i] = from[(uint64_t)(from[i] + i) % (uint64_t)n]; })
CX_FOR_KERNEL(add_pair, (i), ((pair, p)), { p.to[i] = (p.to[i] + 3 * p.from[i]) % MODULUS; })
CX_FOR_KERNEL(count_from_one, (i), ((int64_t *, to), (const int64_t *, from)), { to[i] = (from[i] + i) % MODULUS; })
CX_FOR_KERNEL(shift, (i), ((int64_t *, to), (const int64_t *, by)), { to[i] = (to[i] + *by) % MODULUS; })
CX_REDUCE_KERNEL(weigh, (i), ((const int64_t *, from), (float, w)), (int64_t, sum, CX_SUM),
                 { sum += from[i] * (i + (int64_t)w); })
CX_REDUCE_KERNEL(by_parity, (i), ((const int64_t *, from)), (int64_t, to, CX_SUM, [2]), { to[i % 2] += from[i] % 50; })
CX_FOR_KERNEL(mix_in, (i), ((int64_t *, to), (const int64_t *, from), (int, seed), (options, o)),
              { to[i] = (from[i + o.shift] + seed + (int64_t)o.weight) % MODULUS; })
CX_THEN_KERNEL(is_odd, ((const int64_t *, sum), (bool *, odd)), { *odd = *sum % 2; })

typedef enum operation {
  SCALE,
  SMOOTH,
  GATHER,
  PAIR,
  FROM_ONE,
  FEED,
  PARITY,
  JUST,
  COPY,
  SWAP,
  STAGE,
  IF,
  FILL,
  PRODUCT,
  NUMBERS,
  KINDS
} operation;

typedef struct operands {
  int to, from; /* two arrays */
  int to_shift, from_shift;
} operands;

typedef struct recipe {
  int count, loop_from, rounds;
  operation operations[MAX_STEPS];
  operands wirings[WIRINGS][MAX_STEPS];
  int64_t sizes[WIRINGS];
  int size_choices; /* a run adds a number below this */
} recipe;

/* What one run is given. */
typedef struct given {
  int wiring;
  int64_t n;
  int64_t *arrays[ARRAYS], *host, *total;
  int a, b;
} given;

static int below(uint64_t *state, int limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (int)((*state >> 33) % (uint64_t)limit);
}

static operands random_operands(uint64_t *random) {
  const int to = below(random, ARRAYS), from = (to + 1 + below(random, ARRAYS - 1)) % ARRAYS;
  const int to_shift = below(random, 4) == 0;
  return (operands){to, from, to_shift, below(random, 4) == 0};
}

/* The wirings differ in one step, or only in their size, so that a key which missed that would confuse them. */
static recipe random_recipe(uint64_t *random) {
  recipe r = {.count = 2 + below(random, MAX_STEPS - 1), .sizes[0] = 2 + below(random, ROOM - 8)};
  r.loop_from = below(random, r.count + 1);
  r.rounds = 1 + below(random, 4);
  r.size_choices = below(random, 2) ? 1 : 4;
  for (int k = 0; k < r.count; ++k) {
    r.operations[k] = (operation)below(random, below(random, 2) ? KINDS : GATHER);
    r.wirings[0][k] = random_operands(random);
  }
  for (int w = 1; w < WIRINGS; ++w) {
    memcpy(r.wirings[w], r.wirings[0], sizeof r.wirings[w]);
    r.sizes[w] = r.sizes[0] + (below(random, 4) == 0);
    const int changed = below(random, r.count);
    if (r.sizes[w] == r.sizes[0]) r.wirings[w][changed] = random_operands(random);
  }
  return r;
}

static cx_sender *step_of(const recipe *r, const given *g, int k) {
  const operands o = r->wirings[g->wiring][k];
  const int64_t n = g->n;
  const size_t bytes = (size_t)n * sizeof(int64_t);
  const cx_range all = cx_range1(n);
  int64_t *to = g->arrays[o.to] + o.to_shift, *from = g->arrays[o.from] + o.from_shift;
  switch (r->operations[k]) {
  case SCALE: return CX_FOR(scale, all, .to = to, .from = o.from_shift ? to : from, .a = g->a + k, .b = (float)g->b);
  case SMOOTH: return CX_FOR(smooth, all, .to = to, .from = from, .n = n);
  case GATHER: return CX_FOR(gather, all, .to = to, .from = from, .n = n);
  case PAIR: return CX_FOR(add_pair, all, .p = {to, from});
  case FROM_ONE: return CX_FOR(count_from_one, cx_slice(1, n), .to = to, .from = from);
  case FEED:
    return cx_pipe(CX_REDUCE(weigh, all, .from = from, .w = (float)g->a),
                   CX_FOR(shift, all, .to = to, .by = CX_IN(0, int64_t)));
  case PARITY: return CX_REDUCE(by_parity, all, .from = from, .to = to);
  case JUST: return cx_pipe(just(g->b), CX_FOR(shift, all, .to = to, .by = CX_IN(0, int64_t)));
  case FILL: return CX_FILL(to, n, g->a);
  case PRODUCT:
    return cx_pipe(CX_INNER_PRODUCT(int64_t, from, to, n), CX_FOR(shift, all, .to = to, .by = CX_IN(0, int64_t)));
  case NUMBERS: return CX_FOR(mix_in, all, .to = to, .from = from, .seed = g->a, .o = {o.to_shift, g->b});
  case COPY: return cx_copy(to, from, bytes);
  case SWAP: return cx_swap(to, from, bytes);
  case STAGE: return cx_pipe(cx_copy(g->host + o.from_shift, from, bytes), cx_copy(to, g->host + o.to_shift, bytes));
  default:
    return cx_pipe(CX_REDUCE(weigh, all, .from = from, .w = 1),
                   CX_THEN(is_odd, .sum = CX_IN(0, int64_t), .odd = CX_OUT(bool)),
                   cx_if(CX_FOR(scale, all, .to = to, .from = from, .a = g->b, .b = 1), cx_copy(from, to, bytes)));
  }
}

static cx_sender *pipeline(const recipe *r, const given *g) {
  cx_sender *steps[MAX_STEPS];
  for (int k = 0; k < r->count; ++k) steps[k] = step_of(r, g, k);
  return cx_pipe(cx_pipe_n(steps, (size_t)r->loop_from),
                 cx_repeat_n(r->rounds, cx_pipe_n(steps + r->loop_from, (size_t)(r->count - r->loop_from))),
                 CX_REDUCE(weigh, cx_range1(g->n), .from = g->arrays[0], .w = (float)g->b), CX_INTO(g->total));
}

/* Allocations of their own, slices of one, and pinned ones. On a CPU, the slices are ordinary memory. */
enum { OWN = 6, SLICES = 6, PINNED = 2, PLACES = OWN + SLICES + PINNED };

static void check_run(cx_scheduler *s, cx_scheduler *cpu, const recipe *r, int64_t *const *places, uint64_t *random) {
  _Alignas(64) int64_t wanted[ARRAYS + 1][ROOM] = {{0}}, found[ARRAYS + 1][ROOM] = {{0}}, hosts[2][ROOM] = {{0}};
  _Alignas(64) int64_t totals[2][8] = {{0}};
  given here = {.wiring = below(random, WIRINGS), .host = wanted[ARRAYS], .total = &totals[0][1]};
  here.n = r->sizes[here.wiring] + below(random, r->size_choices);
  here.a = 1 + below(random, 99);
  here.b = below(random, 99);
  given there = here;
  const int side = below(random, 2), choices = below(random, 4) ? OWN : PLACES, first = below(random, choices);
  there.host = hosts[side];
  there.total = totals[side];
  for (int k = 0; k < ARRAYS; ++k) {
    for (int i = 0; i < ROOM; ++i) wanted[k][i] = below(random, PRIME);
    here.arrays[k] = wanted[k];
    there.arrays[k] = places[(first + (side ? k : choices - k)) % choices];
    CHECK_STATUS(cx_sync_wait(cx_copy(there.arrays[k], wanted[k], sizeof wanted[k]), NULL), CX_OK, NULL);
  }
  CHECK_RUN(cpu, pipeline(r, &here));
  CHECK_RUN(s, pipeline(r, &there));
  for (int k = 0; k < ARRAYS; ++k)
    CHECK_STATUS(cx_sync_wait(cx_copy(found[k], there.arrays[k], sizeof found[k]), NULL), CX_OK, NULL);
  memcpy(found[ARRAYS], there.host, sizeof found[ARRAYS]);
  CHECK_EQ(*there.total, *here.total);
  CHECK(memcmp(found, wanted, sizeof found) == 0);
}

TEST_ON(random_pipelines_get_from_kept_plans_what_a_cpu_gets_from_fresh_ones, ON_THREADS | ON_DEVICE) {
  const char *more = getenv("REUSE_SEEDS");
  const long seeds = more                                 ? strtol(more, NULL, 10)
                     : test_is_on(ON_OPENCL)              ? 2
                     : test_is_on(ON_CUDA) || s->spec.jit ? 8
                     : TEST_SANITIZED                     ? 50
                                                          : 300;
  cx_scheduler *cpu = test_open("serial");
  int64_t *places[PLACES], *whole = test_is_on(ON_DEVICE) ? device_array(s, (int64_t)SLICES * ROOM)
                                                          : host_bytes(sizeof(int64_t[SLICES][ROOM]));
  for (int k = 0; k < PLACES; ++k)
    places[k] = k < OWN            ? device_array(s, ROOM)
                : k < OWN + SLICES ? whole + (ptrdiff_t)(k - OWN) * ROOM
                                   : pinned_array(s, ROOM);
  uint64_t hits = 0;
  for (long seed = 1; seed <= seeds; ++seed) {
    cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL); /* which starts with no plans */
    uint64_t random = (uint64_t)seed * 0x9e3779b97f4a7c15U;
    const recipe r = random_recipe(&random);
    for (int run = 0; run < RUNS; ++run) check_run(own, cpu, &r, places, &random);
    hits += kept_plan_hits(own);
    cx_scheduler_close(own);
  }
  if (!s->spec.check) CHECK_LT(seeds * RUNS, 5 * hits);
}
