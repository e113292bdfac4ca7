/* Races between branches. The verdict must follow from the pipeline's structure, whichever order the run takes. */
#include "check/support.h"
#include "harness/seeded.h"

#include <stdio.h>

CX_SHARED(enum {READ, WRITE, UPDATE};)

CX_FOR_KERNEL(use_cell, (i), ((int, use), (int64_t *, cells)), {
  if (use == WRITE) cells[i] = 1;
  else if (use == UPDATE) cx_atomic_add(&cells[i], 1);
  else (void)cells[i];
})

static cx_sender *using(int use, int64_t *cells, int64_t k) {
  return CX_FOR(use_cell, cx_slice(k, k + 1), .use = use, .cells = cells);
}

TEST(race_of_branches_names_both) {
  cx_scheduler *s = open_checked();
  int64_t *x = device_array(s, 4), host = 0;
  cx_error err;
  CHECK_STATUS(cx_run(s, cx_when_all(fill(x, 4, 1), using(READ, x, 2)), &err), CX_ERR_CHECK, &err);
  CHECK_CONTAINS(err.message, "use_cell (branches.c:");
  CHECK_CONTAINS(err.message, "(kernels.c:");
  CHECK_CONTAINS(err.message, "element 2 of an allocation of 4");
  CHECK_CONTAINS(err.message, "no order between them");
  CHECK_FINDS(s, cx_when_all(using(WRITE, x, 1), cx_copy(&host, x + 1, sizeof host)), "a copy");
  CHECK_FINDS(s, cx_when_all(using(READ, x, 1), cx_swap(x, x + 1, sizeof host)), "cx_swap");
  CHECK_FINDS(s, cx_when_all(using(READ, x, 1), cx_starts_on(test_open("threads"), cx_copy(x + 1, &host, sizeof host))),
              "a copy");
}

TEST(missing_edge_of_a_dag_is_a_race) {
  cx_scheduler *s = open_checked();
  int64_t *x = device_array(s, 1);
  const cx_edge edges[] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
  for (size_t m = 3; m <= 4; ++m) {
    cx_sender *const steps[] = {using(WRITE, x, 0), using(READ, x, 0), using(READ, x, 0), using(WRITE, x, 0)};
    if (m == 3) CHECK_FINDS(s, cx_dag(steps, 4, edges, m), "no order between them");
    else CHECK_RUN(s, cx_when_all(cx_repeat_n(2, cx_dag(steps, 4, edges, m)), cx_pass()));
  }
}

TEST(split_comes_after_only_what_all_its_consumers_do) {
  cx_scheduler *s = open_checked();
  int64_t *x = device_array(s, 1);
  atomic_int calls = 0;
  for (int is_late = 0; is_late < 2; ++is_late) {
    cx_sender *reader = cx_split(using(READ, x, 0));
    cx_sender *writes = cx_pipe(cx_delay(is_late ? 20000000 : 0), using(WRITE, x, 0), cx_ref(reader));
    CHECK_FINDS(s, cx_when_all(writes, cx_pipe(cx_delay(is_late ? 0 : 20000000), reader)), "element 0");
  }
  cx_sender *reader = cx_split(using(READ, x, 0));
  cx_sender *both = cx_when_all(cx_ref(reader), cx_ref(reader));
  CHECK_RUN(s, cx_when_all(cx_pipe(using(WRITE, x, 0), both, reader, using(WRITE, x, 0)), counting(&calls)));
}

/* ---- Random pipelines, against the order that they were built with ---- */

enum { MAX_STEPS = 64, CELLS = 6, MAX_SPLITS = 8 };

typedef uint64_t step_set;

typedef struct made_split {
  cx_sender *sender;
  step_set steps;
} made_split;

typedef struct pipeline_maker {
  uint64_t state;
  int64_t *cells;
  atomic_int calls;
  int count, split_count;
  struct {
    int use, cell;
    step_set after;
  } steps[MAX_STEPS];
  made_split splits[MAX_SPLITS];
  bool has_race;
  int races_left;
} pipeline_maker;

static bool would_race(const pipeline_maker *m, int use, int cell, step_set after) {
  for (int k = 0; k < m->count; ++k)
    if (m->steps[k].cell == cell && !(after >> k & 1) && (use == WRITE || use != m->steps[k].use)) return true;
  return false;
}

/* A pipeline has at most one step that races, so that no other race hides a missed one. */
static cx_sender *make_step(pipeline_maker *m, step_set *after) {
  const int use = seeded_below(&m->state, 2) ? READ : seeded_below(&m->state, 3), cell = seeded_below(&m->state, CELLS);
  const bool races = would_race(m, use, cell, *after);
  if (m->count == MAX_STEPS || (races && m->races_left-- != 0)) return counting(&m->calls);
  m->has_race |= races;
  m->steps[m->count].use = use;
  m->steps[m->count].cell = cell;
  *after |= (step_set)1 << m->count++;
  if (use == READ && seeded_below(&m->state, 4) == 0)
    return cx_copy(m->cells + CELLS + m->count, m->cells + cell, sizeof(int64_t));
  return using(use, m->cells, cell);
}

static cx_sender *make_part(pipeline_maker *m, int depth, step_set *after);

static cx_sender *make_fork(pipeline_maker *m, int depth, step_set *after) {
  cx_sender *branches[4];
  const size_t count = 2 + (size_t)seeded_below(&m->state, 3);
  const step_set before = *after;
  for (size_t k = 0; k < count; ++k) {
    step_set own = before;
    branches[k] = make_part(m, depth - 1, &own);
    *after |= own;
  }
  return cx_when_all_n(branches, count);
}

static cx_sender *make_part(pipeline_maker *m, int depth, step_set *after) {
  const int kind = depth > 0 ? seeded_below(&m->state, 8) : 0;
  if (kind < 2) return make_step(m, after);
  if (kind == 2 && m->split_count > 0) {
    const made_split *split = &m->splits[seeded_below(&m->state, m->split_count)];
    *after |= split->steps;
    return cx_ref(split->sender);
  }
  if (kind > 5) return make_fork(m, depth, after);
  cx_sender *first = make_part(m, depth - 1, after);
  return cx_pipe(first, make_part(m, depth - 1, after));
}

/* Each split is also a branch of the outermost fork, so it runs, and may be the first to. */
static cx_sender *make_pipeline(pipeline_maker *m) {
  cx_sender *branches[MAX_SPLITS + 1];
  for (int wanted = seeded_below(&m->state, 2) * seeded_below(&m->state, MAX_SPLITS); m->split_count < wanted;) {
    step_set steps = 0;
    cx_sender *split = branches[m->split_count] = cx_split(make_part(m, 2, &steps));
    m->splits[m->split_count++] = (made_split){split, steps};
  }
  branches[m->split_count] = make_part(m, 4, &(step_set){0});
  return cx_when_all_n(branches, (size_t)m->split_count + 1);
}

TEST(random_pipelines_race_just_when_they_were_built_to) {
  cx_scheduler *const schedulers[] = {open_checked(), test_open("shuffle,check=on,mode=stream,seed=1")};
  int64_t *cells = device_array(schedulers[0], CELLS + MAX_STEPS + 1);
  int races = 0;
  const int seeds = seed_count(500);
  for (int seed = 0; seed < seeds; ++seed) {
    pipeline_maker m = {.state = (uint64_t)seed, .cells = cells};
    m.races_left = seeded_below(&m.state, 8) - 2;
    cx_sender *work = make_pipeline(&m);
    cx_error err;
    const cx_status status = cx_run(schedulers[seed % 2], m.split_count ? work : cx_repeat_n(2, work), &err);
    if (status != (m.has_race ? CX_ERR_CHECK : CX_OK)) FAIL("seed %d: %s", seed, status ? err.message : "no finding");
    races += m.has_race;
  }
  CHECK(races > seeds / 8 && races < seeds - seeds / 8);
}
