/* Time within a launch. Without a CX_EACH, each iteration takes one tick. With one, each round takes a tick too, and
 * enough is kept about the iterations and the open loops' rounds for a report to name them. */
#include "backend/shuffle/check/launch.h"

#include "base/heap.h"

/* Rounds that follow one another tick by tick, from this one. The last of them may have loops of its own. */
typedef struct run_of_rounds {
  cx_stamp first, last;
  long index;
} run_of_rounds;

/* The launch's iterations, or an open CX_EACH. Its last run ends with the round that is running. */
typedef struct level {
  cx_stamp begin;
  size_t first_run, last_run;
  int site;
} level;

static text_buffer levels, runs;
static shadow object_shadows[CX_MAX_OBJECTS];
static int used_object_shadows;

static level *level_at(int depth) { return (level *)(void *)levels.data + depth; }
static run_of_rounds *run_at(size_t k) { return (run_of_rounds *)(void *)runs.data + k; }

/* The kernel's own code moves the innermost on. */
static cx_stamp present_round(int depth) {
  return depth == running.state->depth ? running.state->now : run_at(level_at(depth)->last_run)->last;
}

static void *extend(text_buffer *b, size_t bytes) {
  if (!text_make_room(b, bytes)) report_no_memory();
  b->size += bytes;
  return b->data + b->size - bytes;
}

/* Tells the kernel's own code what it can settle. */
static void enter(int depth) {
  cx_check_state *state = running.state;
  state->depth = depth;
  state->now = run_at(level_at(depth)->last_run)->last;
  const cx_stamp iteration = present_round(0), outer_begin = depth ? level_at(1)->begin : iteration;
  state->before_each = (cx_period){iteration, outer_begin - iteration};
  state->outer_rounds = (cx_period){outer_begin, depth > 1 ? present_round(1) - outer_begin : 0};
  state->inner_begin = depth ? level_at(depth)->begin : UINT64_MAX;
}

static void leave_present_round(void) { run_at(level_at(running.state->depth)->last_run)->last = running.state->now; }

static void begin_run(int depth, long index) {
  const cx_stamp time = running.state->latest += CX_TICK;
  const size_t number = runs.size / sizeof(run_of_rounds);
  *(run_of_rounds *)extend(&runs, sizeof(run_of_rounds)) = (run_of_rounds){time, time, index};
  level_at(depth)->last_run = number;
  enter(depth);
}

static void open_level(int site) {
  *(level *)extend(&levels, sizeof(level)) =
      (level){.begin = running.state->latest + CX_TICK, .first_run = runs.size / sizeof(run_of_rounds), .site = site};
}

void begin_round(int depth, long index) {
  leave_present_round();
  begin_run(depth, index);
}

void begin_iteration(void) {
  cx_check_state *state = running.state;
  if (!levels.size) {
    state->latest = state->now;
    open_level(0);
  }
  begin_run(0, (long)(runs.size / sizeof(run_of_rounds)));
}

/* The first test takes a tick, as if it were a round before the first. */
void begin_each(int depth, long first_index, int site) {
  if (!levels.size) begin_iteration(); /* a reducer's, after an empty range */
  leave_present_round();
  open_level(site);
  begin_run(depth, (long)((unsigned long)first_index - 1));
}

void end_each(int depth) {
  if (running.state->depth < depth) return;
  runs.size = level_at(depth)->first_run * sizeof(run_of_rounds);
  levels.size = (size_t)depth * sizeof(level);
  enter(depth - 1);
}

void forget_rounds(void) {
  text_free(&levels);
  text_free(&runs);
  while (used_object_shadows) shadow_free(&object_shadows[--used_object_shadows]);
}

int depth_of_parting(cx_stamp stamp) {
  for (int depth = running.state->depth;; --depth) {
    if (stamp >= present_round(depth)) return -1;
    if (depth == 0 || stamp >= level_at(depth)->begin) return depth;
  }
}

long round_at(int depth, cx_stamp stamp) {
  const level *l = level_at(depth);
  size_t k = l->last_run;
  while (k > l->first_run && run_at(k)->first > stamp) --k;
  const cx_stamp last = k == l->last_run ? present_round(depth) : run_at(k)->last;
  return run_at(k)->index + (long)(((stamp < last ? stamp : last) - run_at(k)->first) / CX_TICK);
}

int64_t iteration_at(cx_stamp stamp) {
  if (levels.size) return round_at(0, stamp);
  return (int64_t)((stamp - running.state->launch - FIRST_ITERATION_TIME) / CX_TICK);
}

int site_of_each(int depth) { return level_at(depth)->site; }

shadow *shadow_of_object(const cx_object *object) {
  const int number = (int)(object - running.state->objects);
  shadow *s = &object_shadows[number];
  if (number >= used_object_shadows) used_object_shadows = number + 1;
  if (s->bytes >= object->bytes) return s;
  shadow_free(s);
  if (!shadow_create(s, round_up(object->bytes, sizeof(uint64_t)))) report_no_memory();
  return s;
}
