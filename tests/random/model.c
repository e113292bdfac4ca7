/* The search for a run of the model that agrees with the record. */
#include "interpreter.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_ATTEMPTS = 300000, REMEMBERED_STATES = 1 << 18 };

static uint64_t hash(uint64_t so_far, int64_t more) {
  const uint64_t product = (so_far + (uint64_t)more + 1) * 0x9e3779b97f4a7c15U;
  return product ^ product >> 29;
}

int choose(attempt *a, int options) {
  if (a->choices_made == MOST_CHOICES) reject(a, "the model ran out of choices");
  if (a->rejected || options == 1) return 0;
  if (a->choices_made >= a->choices_fixed) a->choices[a->choices_made] = (choice){0, options};
  a->path = hash(a->path, a->choices[a->choices_made].taken);
  return a->choices[a->choices_made++].taken;
}

static bool take_next_choices(attempt *a) {
  for (int k = a->choices_made; k > 0; --k) {
    if (++a->choices[k - 1].taken == a->choices[k - 1].options) continue;
    a->choices_fixed = k;
    return true;
  }
  return false;
}

void reject(attempt *a, const char *format, ...) {
  if (a->rejected) return;
  a->rejected = true;
  if (a->progress <= a->furthest) return;
  a->furthest = a->progress;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(a->verdict->why, sizeof a->verdict->why, format, arguments);
  va_end(arguments);
}

static int64_t elements_in_use(const program *p, int array) {
  return p->arrays_used >> array & 1 ? p->elements + SPARE_ELEMENTS : 0;
}

static uint64_t hash_flow(uint64_t h, const flow *f) {
  h = hash(hash(h, digest_of(&f->message, 0)), f->now);
  return hash(h, f->noticed * 4 + f->sent * 2 + f->device_busy);
}

static uint64_t hash_state(uint64_t h, const attempt *a) {
  for (int id = 0; id < a->program->step_count; ++id) h = hash(h, a->call_count[id] + a->kernel_runs[id]);
  for (int array = 0; array < ARRAYS; ++array)
    for (int64_t k = 0; k < elements_in_use(a->program, array); ++k) h = hash(h, a->arrays[array][k]);
  for (const split_state *s = a->splits; s < a->splits + a->program->split_count; ++s)
    h = hash(hash_flow(h, &s->result), s->has_run * 8 + s->was_stopped * 4 + s->has_starter * 2 + s->has_leaver);
  return h;
}

uint64_t begin_sequence(attempt *a) { return a->path = hash(a->path, -2); }

void reject_if_explored(attempt *a, uint64_t sequence, int64_t position, const flow *f) {
  static uint64_t explored[REMEMBERED_STATES];
  /* Before its last fixed choice an attempt only repeats an earlier one. Most programs need no second attempt. */
  if (a->rejected || a->choices_fixed == 0 || a->choices_made < a->choices_fixed) return;
  const uint64_t state = hash_state(hash_flow(hash(sequence, position), f), a);
  const size_t at = state % REMEMBERED_STATES;
  if (explored[at] == state) a->rejected = true;
  explored[at] = state;
}

static void begin_attempt(attempt *a) {
  a->path = hash(0, (int64_t)a->program->seed);
  a->rejected = false;
  a->progress = a->verdict->kernels = 0;
  a->choices_made = a->last_token = 0;
  memset(a->splits, 0, sizeof a->splits);
  for (int id = 0; id < a->program->step_count; ++id) a->kernel_runs[id] = a->call_count[id] = 0;
  for (int array = 0; array < ARRAYS; ++array)
    for (int64_t k = 0; k < elements_in_use(a->program, array); ++k) a->arrays[array][k] = initial_element(array, k);
}

static void compare_counts(attempt *a, int first_id) {
  for (int id = first_id; id < a->program->step_count && !a->rejected; ++id) {
    const int64_t seen = a->seen->runs[a->start][id];
    const int64_t expected = a->call_count[id] + a->kernel_runs[id];
    if (seen != expected)
      reject(a, "after start %d, step %d had run %" PRId64 " times, not %" PRId64, a->start, id, seen, expected);
  }
  ++a->progress;
}

static void compare_arrays(attempt *a) {
  for (int array = 0; array < ARRAYS; ++array) {
    const int64_t *seen = a->seen->arrays[array];
    const int64_t *expected = a->arrays[array];
    for (int64_t k = 0; k < elements_in_use(a->program, array) && !a->rejected; ++k)
      if (seen[k] != expected[k])
        reject(a, "element %" PRId64 " of array %d is %" PRId64 ", not %" PRId64, k, array, seen[k], expected[k]);
  }
}

static bool attempt_agrees(attempt *a) {
  begin_attempt(a);
  const uint64_t starts = begin_sequence(a);
  for (int start = 0; start < a->program->starts && !a->rejected; ++start) {
    a->start = start;
    flow f = {.now = a->seen->started[start]};
    interpret(a, a->program->root, NULL, &f);
    interpret_call(a, a->program->receiver, &f);
    compare_counts(a, a->program->root->id); /* the splits have lower ids, and may be settled later */
    reject_if_explored(a, starts, start, &(flow){0});
  }
  settle_splits(a);
  compare_counts(a, 0);
  compare_arrays(a);
  return !a->rejected;
}

verdict judge(const program *p, const machine *m, const record *seen) {
  static attempt a;
  static verdict result;
  result = (verdict){0};
  a.program = p;
  a.machine = m;
  a.seen = seen;
  a.verdict = &result;
  a.furthest = -1;
  a.choices_fixed = 0;
  do result.allowed = attempt_agrees(&a);
  while (++result.attempts < MOST_ATTEMPTS && !result.allowed && take_next_choices(&a));
  result.gave_up = !result.allowed && result.attempts == MOST_ATTEMPTS;
  return result;
}
