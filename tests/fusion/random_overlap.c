/* Random steps on blocks, diagonals and slices of one array, with all overlap that can be proved, against plain loops.
 * Under check=on, a missing edge is found as a race in whatever order the steps run. OVERLAP_SEEDS=N runs more. */
#include "harness/seeded.h"
#include "overlap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

CX_SHARED(
    enum {WORDS = 1024, TABLE_WORDS = 16};

    typedef struct view {
      uint32_t *first;
      int plane, row, column; /* strides */
    } view;

    static inline uint32_t *
    word_of(view v, int64_t z, int64_t y, int64_t x) { return v.first + z * v.plane + y * v.row + x * v.column; }

    static inline void stir(uint32_t *to, uint32_t with) { *to = (*to ^ *to >> 7) * 2654435761U + with + 1; })

CX_FOR_KERNEL(stir_box, (z, y, x), ((view, to), (view, from)), { stir(word_of(to, z, y, x), *word_of(from, z, y, x)); })

CX_THEN_KERNEL(stir_in_turn, ((view, to), (view, from), (int, planes), (int, rows), (int, columns)), {
  for (int z = 0; z < planes; ++z)
    for (int y = rows - 1; y >= 0; --y)
      for (int x = 0; x < columns; ++x) stir(word_of(to, z, y, x), *word_of(from, z, y, x));
})

CX_REDUCE_KERNEL(add_up, (z, y, x), ((view, from)), (uint32_t, sum, CX_SUM), { sum += *word_of(from, z, y, x); })
CX_FOR_KERNEL(stir_value, (z, y, x), ((view, to), (const uint32_t *, value)), { stir(word_of(to, z, y, x), *value); })

/* Its subscript has no bounds that can be seen. */
CX_THEN_KERNEL(look_up, ((uint32_t *, key), (uint32_t *, table), (const int64_t *, entry)), {
  stir(&table[*entry], *key);
  stir(key, table[*entry]);
})

CX_THEN_KERNEL(count, ((uint32_t *, word)), { cx_atomic_add(word, 1U); })

enum { MAX_STEPS = 40, SEEDS = 600, SEEDS_ON_A_GPU = 30 };

typedef enum step_kind { BOX, IN_TURN, SUM, VALUE, INTO, COPY, COPY_ROWS, LOOK_UP, COUNT, STEP_KINDS } step_kind;

/* Its views are of the model's words. */
typedef struct random_step {
  step_kind kind;
  int planes, rows, columns;
  view to, from;
} random_step;

typedef struct memory {
  uint32_t words[WORDS], table[TABLE_WORDS], value;
} memory;

typedef struct trial {
  uint64_t random;
  int pitch;
  memory model;
  uint32_t *words, *table; /* the scheduler's */
  int64_t *entry;
} trial;

static int below(trial *t, int n) { return seeded_below(&t->random, n); }

#define EACH_PLACE(s)                        \
  for (int z = 0; z < (s)->planes; ++z)      \
    for (int y = (s)->rows - 1; y >= 0; --y) \
      for (int x = 0; x < (s)->columns; ++x)

static int any_stride(trial *t, int usual) {
  const int strides[] = {1, 2, t->pitch - 1, t->pitch, t->pitch + 1, 2 * t->pitch, t->pitch / 2, below(t, 100)};
  return below(t, 5) ? usual : strides[below(t, COUNT_OF(strides))] * (below(t, 3) ? 1 : -1);
}

static view any_view(trial *t, const random_step *s) {
  for (;;) {
    const view v = {NULL, any_stride(t, 5 * t->pitch), any_stride(t, t->pitch), any_stride(t, 1)};
    const int first = below(t, WORDS);
    bool fits = true;
    EACH_PLACE(s) fits &= (unsigned)(first + z * v.plane + y * v.row + x * v.column) < WORDS;
    if (fits) return (view){t->model.words + first, v.plane, v.row, v.column};
  }
}

/* Whether each place writes a word of its own, which no other reads. */
static bool is_parallel(const trial *t, const random_step *s) {
  bool is_written[WORDS] = {false}, clashes = false;
  EACH_PLACE(s) {
    bool *mark = &is_written[word_of(s->to, z, y, x) - t->model.words];
    clashes |= *mark;
    *mark = true;
  }
  EACH_PLACE(s) clashes |= is_written[word_of(s->from, z, y, x) - t->model.words];
  return !clashes;
}

/* A copy's two sides lie apart. */
static bool can_copy(const random_step *s) {
  const int to = (s->rows - 1) * s->to.row + s->columns, from = (s->rows - 1) * s->from.row + s->columns;
  return s->planes == 1 && s->to.column == 1 && s->from.column == 1 && s->to.row >= s->columns &&
         s->from.row >= s->columns && (s->to.first + to <= s->from.first || s->from.first + from <= s->to.first);
}

static random_step any_step(trial *t, const random_step *before) {
  random_step s = {(step_kind)below(t, below(t, 6) ? LOOK_UP : STEP_KINDS), .planes = below(t, 4) ? 1 : 2,
                   .rows = 1 + below(t, 4), .columns = 1 + below(t, below(t, 8) ? 5 : 2 * t->pitch)};
  if (before && below(t, 2)) s = (random_step){s.kind, before->planes, before->rows, .columns = before->columns};
  if (s.kind == COPY) s.rows = 1;
  s.to = any_view(t, &s);
  s.from = any_view(t, &s);
  if ((s.kind == BOX || s.kind == VALUE) && !is_parallel(t, &s)) s.kind = IN_TURN;
  if ((s.kind == COPY || s.kind == COPY_ROWS) && !can_copy(&s)) s.kind = IN_TURN;
  return s;
}

static void run_plainly(memory *m, const random_step *s) {
  if (s->kind == SUM) m->value = 0;
  if (s->kind == INTO) *s->to.first = m->value;
  if (s->kind == COUNT) ++*s->to.first;
  if (s->kind == LOOK_UP) {
    stir(&m->table[3], *s->to.first);
    stir(s->to.first, m->table[3]);
  }
  EACH_PLACE(s) {
    uint32_t *to = word_of(s->to, z, y, x), from = *word_of(s->from, z, y, x);
    if (s->kind == BOX || s->kind == IN_TURN) stir(to, from);
    if (s->kind == VALUE) stir(to, m->value);
    if (s->kind == SUM) m->value += from;
    if (s->kind == COPY || s->kind == COPY_ROWS) *to = from;
  }
}

static cx_sender *sender_of(const trial *t, random_step s) {
  s.to.first = t->words + (s.to.first - t->model.words);
  s.from.first = t->words + (s.from.first - t->model.words);
  const cx_range box = cx_range3(s.planes, s.rows, s.columns);
  const size_t word = sizeof(uint32_t), row_bytes = (size_t)s.columns * word;
  switch (s.kind) {
  case BOX: return CX_FOR(stir_box, box, .to = s.to, .from = s.from);
  case SUM: return CX_REDUCE(add_up, box, .from = s.from);
  case VALUE: return CX_FOR(stir_value, box, .to = s.to, .value = CX_IN(0, uint32_t));
  case INTO: return CX_INTO(s.to.first);
  case COPY: return cx_copy(s.to.first, s.from.first, row_bytes);
  case COPY_ROWS:
    return cx_copy2d(s.to.first, (size_t)s.to.row * word, s.from.first, (size_t)s.from.row * word, row_bytes,
                     (size_t)s.rows);
  case LOOK_UP: return CX_THEN(look_up, .key = s.to.first, .table = t->table, .entry = t->entry);
  case COUNT: return CX_THEN(count, .word = s.to.first);
  default:
    return CX_THEN(stir_in_turn, .to = s.to, .from = s.from, .planes = s.planes, .rows = s.rows, .columns = s.columns);
  }
}

static bool keeps_value(step_kind kind) { return kind != IN_TURN && kind != LOOK_UP && kind != COUNT; }

static plan_facts check_seed(cx_scheduler *s, trial *t, int seed) {
  t->random = (uint64_t)seed;
  t->pitch = 16 + below(t, 24);
  for (uint32_t k = 0; k < WORDS; ++k) t->model.words[k] = k * 40503U;
  memset(t->model.table, 0, sizeof t->model.table);
  CHECK_RUN(s, cx_pipe(cx_copy(t->words, t->model.words, sizeof t->model.words),
                       cx_copy(t->table, t->model.table, sizeof t->model.table)));
  random_step steps[MAX_STEPS];
  const int step_count = 2 + below(t, MAX_STEPS - 1), rounds = below(t, 3) ? 1 : 3, starts = 1 + below(t, 2);
  cx_sender *all = cx_pass();
  bool has_value = false;
  for (random_step *step = steps; step < steps + step_count; ++step) {
    *step = any_step(t, step > steps ? step - 1 : NULL);
    if ((step->kind == VALUE || step->kind == INTO) && !has_value) step->kind = SUM;
    has_value = step->kind == SUM || (has_value && keeps_value(step->kind));
    all = cx_pipe(all, sender_of(t, *step));
  }
  for (int k = 0; k < starts * rounds * step_count; ++k) run_plainly(&t->model, &steps[k % step_count]);
  const plan_facts plan = run_and_read_plan(s, starts, rounds > 1 ? cx_repeat_n(rounds, all) : all);
  memory got = {.value = t->model.value};
  CHECK_RUN(s, cx_pipe(cx_copy(got.words, t->words, sizeof got.words), cx_copy(got.table, t->table, sizeof got.table)));
  if (memcmp(&got, &t->model, sizeof got) != 0) FAIL("seed %d differs, with this plan:\n%s", seed, plan.text);
  return plan;
}

TEST_ON(random_overlapped_steps_equal_their_plain_loops, ON_THREADS | ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_CHECK) {
  trial t = {.words = device_bytes(s, sizeof t.model.words),
             .table = device_bytes(s, sizeof t.model.table),
             .entry = pinned_array(s, 1)};
  *t.entry = 3;
  insisting(s);
  const char *wanted = getenv("OVERLAP_SEEDS");
  const long seeds = wanted ? strtol(wanted, NULL, 10) : test_is_on(ON_CUDA) ? SEEDS_ON_A_GPU : SEEDS;
  int launches = 0, chains = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    const plan_facts plan = check_seed(s, &t, seed);
    launches += plan.launches;
    chains += plan.chain;
  }
  if (wanted) printf("%d launches, in chains of %d\n", launches, chains);
  CHECK_LT(4 * chains, 3 * launches);
}
