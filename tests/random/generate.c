/* The shape of a random pipeline. Whatever it makes must connect, and must end. */
#include "generator.h"

#include <stddef.h>
#include <string.h>

enum { MOST_DEPTH = 4 };

static step *generate_step(generator *g, site *at);

/* SplitMix64. */
int draw(generator *g, int n) {
  uint64_t z = g->state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return (int)((z ^ z >> 31) % (uint64_t)n);
}

bool one_in(generator *g, int n) { return draw(g, n) == 0; }

static int min(int a, int b) { return a < b ? a : b; }
static int max(int a, int b) { return a > b ? a : b; }
static bool is_spent(const generator *g) { return g->program->step_count >= g->size; }

step *new_step(generator *g, step_kind kind, const site *at) {
  const int id = g->program->step_count++;
  g->program->steps[id] = (step){.kind = kind, .id = id, .scheduler = at->scheduler};
  return &g->program->steps[id];
}

void add_child(step *parent, step *child) { parent->children[parent->child_count++] = child; }

void note_sending(site *at, int least, int most) {
  at->least = least;
  at->most = most;
  at->sent = ALWAYS;
}

void note_either(site *at, const site *other) {
  at->least = min(at->least, other->least);
  at->most = max(at->most, other->most);
  if (at->sent != other->sent) at->sent = PERHAPS;
}

void take_values(site *at, const site *from) {
  at->least = from->least;
  at->most = from->most;
  at->sent = from->sent;
}

site inside(const site *at) {
  site inner = *at;
  ++inner.depth;
  return inner;
}

step *generate_pipe(generator *g, site *at) {
  step *pipe = new_step(g, STEP_PIPE, at);
  int left = 1 + draw(g, at->depth == 0 ? MOST_CHILDREN - 2 : 3);
  do add_child(pipe, generate_step(g, at));
  while (--left > 0 && !is_spent(g));
  return pipe;
}

step *pair_of(generator *g, step_kind kind, const site *at, step *first, step *second) {
  step *s = new_step(g, kind, at);
  s->scheduler = first->scheduler;
  add_child(s, first);
  add_child(s, second);
  return s;
}

/* ---- Leaves ---- */

step *generate_plain(generator *g, step_kind kind, site *at) {
  if (kind == STEP_ITERATION && !at->in_loop) kind = STEP_JUST;
  step *s = new_step(g, kind, at);
  s->number = draw(g, 20000);
  s->sends = kind == STEP_ITERATION || (kind == STEP_JUST && !one_in(g, 4));
  if (kind == STEP_FORWARD) at->sent = ALWAYS;
  else if (kind != STEP_PASS && kind != STEP_DELAY) note_sending(at, s->sends, s->sends);
  return s;
}

static step *host_function(generator *g, step_kind kind, site *at) {
  step *s = generate_host_function(g, kind, at);
  const site skipped = *at;
  note_sending(at, s->sends, s->sends);
  if (kind == STEP_UPON_ERROR || kind == STEP_UPON_STOPPED) note_either(at, &skipped);
  return s;
}

static step *failure(generator *g, step_kind kind, site *at) {
  return generate_plain(g, at->may_fail ? kind : STEP_JUST, at);
}

static step *data_step(generator *g, step_kind kind, site *at) {
  switch (kind) {
  case STEP_COMBINE: return generate_combine(g, at);
  case STEP_COPY: return generate_copy(g, at);
  case STEP_INTO: return generate_into(g, at);
  case STEP_BULK: return generate_bulk(g, at);
  default: return is_spent(g) || one_in(g, 2) ? generate_kernel(g, at) : generate_kernels(g, at);
  }
}

step *generate_move(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  s->target = at->scheduler = g->schedulers[draw(g, 3)];
  g->program->schedulers_used |= 1U << s->target;
  if (kind == STEP_SCHEDULE) note_sending(at, 0, 0);
  return s;
}

/* The kernel after it may read what the body wrote, as it runs only if the body has finished. */
static step *consumer(generator *g, step_kind kind, site *at) {
  if (at->in_split || g->program->split_count == 0) return generate_kernel(g, at);
  step *s = new_step(g, kind, at);
  s->target = draw(g, g->program->split_count);
  note_sending(at, g->split_least[s->target], g->split_most[s->target]);
  if (one_in(g, 3)) return s;
  site reader = *at;
  reader.readable |= g->split_arrays[s->target];
  step *kernel = generate_kernel(g, &reader);
  take_values(at, &reader);
  return pair_of(g, STEP_PIPE, at, s, kernel);
}

/* ---- Steps with a body ---- */

static step *with_body(generator *g, step *s, site *at) {
  ++at->depth;
  add_child(s, generate_pipe(g, at));
  --at->depth;
  return s;
}

static step *wrapper(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  s->target = draw(g, STOP_SOURCES);
  return with_body(g, s, at);
}

static step *move_with_body(generator *g, step_kind kind, site *at) {
  step *s = with_body(g, generate_move(g, kind, at), at);
  s->last_scheduler = at->scheduler;
  if (kind == STEP_ON) at->scheduler = s->scheduler;
  return s;
}

static step *finally(generator *g, step_kind kind, site *at) {
  site cleanup = *at;
  note_sending(&cleanup, 0, 0);
  return with_body(g, new_step(g, kind, at), &cleanup);
}

static step *let(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  s->x = host_element(g, at->readable);
  site body = inside(at);
  if (kind != STEP_LET_VALUE) note_sending(&body, 0, 0);
  add_child(s, generate_pipe(g, &body));
  if (kind == STEP_LET_VALUE) take_values(at, &body);
  else note_either(at, &body);
  return s;
}

/* ---- Loops and branches ---- */

static site controlled(generator *g, const site *at) {
  site body = inside(at);
  body.one_segment |= g->program->flavour == FLAVOUR_KERNELS ? !one_in(g, 5) : one_in(g, 3);
  return body;
}

/* Sends whether the round is below `bound`, or with `negated` whether it is not. */
static step *round_test(generator *g, site at, int64_t bound, bool negated) {
  step *round = generate_plain(g, STEP_ITERATION, &at);
  step *test = generate_test(g, &at);
  test->mask = -1;
  test->number = bound;
  test->flag = negated;
  return pair_of(g, STEP_PIPE, &at, round, test);
}

static step *beside_values(generator *g, const site *at, step *test) {
  return pair_of(g, STEP_WHEN_ALL, at, new_step(g, STEP_FORWARD, at), test);
}

static step *solver_round(generator *g, site *at, const solver *of) {
  step *measurement = generate_measurement(g, at, of);
  return pair_of(g, STEP_PIPE, at, measurement, generate_update(g, at, of));
}

/* Its test starts with a reduction too. */
static step *measured_test(generator *g, site at, int64_t bound, const solver *of) {
  step *measurement = generate_measurement(g, &at, of);
  return pair_of(g, STEP_PIPE, &at, measurement, round_test(g, at, bound, false));
}

/* With no solver, the body is anything. */
static step *loop_round(generator *g, step_kind kind, site *at, const solver *of) {
  step *s = new_step(g, kind, at);
  site body = controlled(g, at);
  body.one_segment |= of != NULL;
  const bool is_long = body.one_segment && g->program->flavour != FLAVOUR_RACY && g->program->elements < 5000;
  s->number = draw(g, is_long && one_in(g, 4) ? MOST_ROUNDS : of ? 10 : 4);
  if (at->rounds * (s->number + 1) > MOST_ROUNDS) s->number = 0;
  body.rounds *= (int)s->number + 1;
  body.in_loop = true;
  const bool test_measures = of && kind == STEP_REPEAT_WHILE && one_in(g, 2);
  if (test_measures) add_child(s, measured_test(g, body, s->number, of));
  else if (kind == STEP_REPEAT_WHILE) add_child(s, round_test(g, body, s->number, false));
  step *pipe = !of             ? generate_pipe(g, &body)
               : test_measures ? generate_update(g, &body, of)
                               : solver_round(g, &body, of);
  add_child(s, pipe);
  if (kind != STEP_REPEAT_UNTIL) return s;
  add_child(pipe, beside_values(g, &body, round_test(g, body, s->number, true)));
  note_sending(at, body.least, body.most);
  return s;
}

static step *loop(generator *g, step_kind kind, site *at) { return loop_round(g, kind, at, NULL); }

/* After a request, it stops early, which shows whatever it has done too soon. */
static step *solver_loop(generator *g, step_kind kind, site *at) {
  const bool is_stopped = g->program->flavour == FLAVOUR_RACY && !at->one_segment && one_in(g, 2);
  step *request = is_stopped ? host_function(g, STEP_REQUEST_STOP, at) : NULL;
  if (request) request->target = 0;
  solver picked;
  step *s = loop_round(g, kind, at, pick_solver(g, at, &picked) ? &picked : NULL);
  return request ? pair_of(g, STEP_PIPE, at, request, s) : s;
}

static step *branch(generator *g, step_kind kind, site *at) {
  site yes = controlled(g, at);
  site tested = yes;
  step *test = generate_test(g, &tested);
  if (one_in(g, 2)) test = beside_values(g, at, test);
  else note_sending(&yes, 0, 0);
  site no = yes;
  step *s = new_step(g, kind, at);
  add_child(s, generate_pipe(g, &yes));
  add_child(s, generate_pipe(g, &no));
  note_either(&yes, &no);
  note_sending(at, yes.least, yes.most);
  return pair_of(g, STEP_PIPE, at, test, s);
}

/* ---- Choosing ---- */

enum { LEAF = 1, IN_SEGMENT = 2 };

static const struct recipe {
  step *(*make)(generator *g, step_kind kind, site *at);
  step_kind kind;
  unsigned traits;
  int weight[FLAVOURS];
} recipes[] = {
    {data_step, STEP_KERNEL, LEAF | IN_SEGMENT, {70, 24, 16}},
    {data_step, STEP_COMBINE, LEAF | IN_SEGMENT, {14, 6, 5}},
    {data_step, STEP_COPY, LEAF | IN_SEGMENT, {8, 5, 2}},
    {data_step, STEP_INTO, LEAF | IN_SEGMENT, {6, 5, 2}},
    {data_step, STEP_BULK, LEAF, {1, 3, 2}},
    {generate_plain, STEP_PASS, LEAF | IN_SEGMENT, {1, 1, 1}},
    {generate_plain, STEP_FORWARD, LEAF | IN_SEGMENT, {2, 2, 2}},
    {generate_plain, STEP_JUST, LEAF | IN_SEGMENT, {3, 3, 2}},
    {generate_plain, STEP_ITERATION, LEAF | IN_SEGMENT, {4, 3, 2}},
    {generate_plain, STEP_DELAY, LEAF, {0, 1, 3}},
    {failure, STEP_JUST_ERROR, LEAF, {0, 1, 1}},
    {failure, STEP_JUST_STOPPED, LEAF, {0, 1, 1}},
    {host_function, STEP_THEN, LEAF, {4, 12, 16}},
    {host_function, STEP_ASYNC, LEAF, {0, 4, 4}},
    {host_function, STEP_UPON_ERROR, LEAF, {0, 5, 5}},
    {host_function, STEP_UPON_STOPPED, LEAF, {0, 3, 5}},
    {host_function, STEP_REQUEST_STOP, LEAF, {0, 0, 2}},
    {consumer, STEP_SPLIT, LEAF, {6, 8, 8}},
    {generate_move, STEP_SCHEDULE, LEAF, {1, 2, 2}},
    {generate_move, STEP_CONTINUES_ON, LEAF, {12, 8, 8}},
    {move_with_body, STEP_STARTS_ON, 0, {2, 3, 2}},
    {move_with_body, STEP_ON, 0, {6, 4, 4}},
    {wrapper, STEP_GROUP, IN_SEGMENT, {1, 2, 1}},
    {wrapper, STEP_LABEL, IN_SEGMENT, {1, 1, 1}},
    {wrapper, STEP_OWNING, IN_SEGMENT, {1, 1, 1}},
    {wrapper, STEP_DEFER, IN_SEGMENT, {1, 2, 1}},
    {wrapper, STEP_STOPPABLE, 0, {0, 1, 2}},
    {wrapper, STEP_UNSTOPPABLE, 0, {0, 1, 2}},
    {finally, STEP_FINALLY, 0, {1, 4, 4}},
    {let, STEP_LET_VALUE, 0, {1, 5, 4}},
    {let, STEP_LET_ERROR, 0, {0, 3, 2}},
    {let, STEP_LET_STOPPED, 0, {0, 2, 2}},
    {generate_scope, STEP_SCOPE, 0, {0, 2, 2}},
    {generate_future, STEP_FUTURE, 0, {0, 2, 2}},
    {generate_when_all, STEP_WHEN_ALL, IN_SEGMENT, {18, 12, 12}},
    {generate_dag, STEP_DAG, IN_SEGMENT, {10, 7, 6}},
    {generate_when_any, STEP_WHEN_ANY, 0, {0, 0, 8}},
    {loop, STEP_REPEAT_N, IN_SEGMENT, {5, 3, 3}},
    {loop, STEP_REPEAT_WHILE, IN_SEGMENT, {4, 2, 2}},
    {loop, STEP_REPEAT_UNTIL, IN_SEGMENT, {4, 2, 2}},
    {solver_loop, STEP_REPEAT_N, IN_SEGMENT, {6, 2, 3}},
    {solver_loop, STEP_REPEAT_WHILE, IN_SEGMENT, {4, 1, 2}},
    {solver_loop, STEP_REPEAT_UNTIL, IN_SEGMENT, {3, 1, 2}},
    {branch, STEP_IF, IN_SEGMENT, {8, 4, 3}},
};

static step *generate_step(generator *g, site *at) {
  const unsigned needed = (at->depth >= MOST_DEPTH || is_spent(g) ? LEAF : 0) | (at->one_segment ? IN_SEGMENT : 0);
  const struct recipe *chosen = recipes;
  int total = 0;
  for (const struct recipe *r = recipes; r < recipes + sizeof recipes / sizeof *recipes; ++r) {
    const int weight = (r->traits & needed) == needed ? r->weight[g->program->flavour] : 0;
    total += weight;
    if (weight > 0 && draw(g, total) < weight) chosen = r;
  }
  return chosen->make(g, chosen->kind, at);
}

/* The body of a split runs beside anything, so it gets arrays of its own. */
static void add_split(generator *g, site *top) {
  const int k = g->program->split_count++;
  site body = inside(top);
  g->split_arrays[k] = body.readable = body.writable = 1U << k | 1U << (FIRST_PINNED_ARRAY + k);
  top->readable = top->writable &= ~body.writable;
  body.in_split = body.has_siblings = true;
  body.may_fail = g->program->flavour == FLAVOUR_RACY;
  const int size = g->size;
  g->size = g->program->step_count + size / 5;
  g->program->splits[k] = on_own_scheduler(g, &body);
  g->size = g->program->step_count + size;
  g->split_least[k] = body.least;
  g->split_most[k] = body.most;
}

/* Large arrays span several blocks on the CPU and on a GPU. The model runs a racy program many times. */
static int64_t pick_elements(generator *g) {
  if (g->program->flavour == FLAVOUR_RACY) return 1 + draw(g, 40);
  if (one_in(g, g->program->flavour == FLAVOUR_KERNELS ? 3 : 12)) return 1 + draw(g, MOST_ELEMENTS);
  return 1 + draw(g, one_in(g, 2) ? 3000 : 300);
}

static void pick_schedulers(generator *g) {
  const bool wants_devices = g->machine->devices && one_in(g, 2);
  for (int k = 0; k < 3; ++k) {
    do g->schedulers[k] = draw(g, g->machine->count);
    while (wants_devices && !is_device(g->machine, g->schedulers[k]));
  }
  if (one_in(g, 4)) g->schedulers[1] = g->schedulers[2] = g->schedulers[0];
}

void generate_program(program *p, const machine *m, uint64_t seed, int size) {
  generator g = {.program = p, .machine = m, .state = seed * 0x2545f4914f6cdd1dU, .size = size};
  memset(p, 0, offsetof(program, steps));
  p->seed = seed;
  p->flavour = (flavour)draw(&g, FLAVOURS);
  p->elements = pick_elements(&g);
  p->starts = one_in(&g, 2) ? 1 : 2 + draw(&g, MOST_STARTS - 1);
  p->receiver_restarts = one_in(&g, 2);
  p->stop_in_start = p->flavour == FLAVOUR_RACY && one_in(&g, 2) ? draw(&g, p->starts) : -1;
  p->stop_after_ns = draw(&g, one_in(&g, 2) ? 20000 : 300000);
  pick_schedulers(&g);

  const unsigned all = (1U << ARRAYS) - 1;
  site top = {
      .scheduler = -1, .readable = all, .writable = all, .rounds = 1, .may_fail = p->flavour != FLAVOUR_KERNELS};
  for (int left = one_in(&g, 3) ? 1 + draw(&g, MOST_SPLITS) : 0; left > 0; --left) add_split(&g, &top);
  p->root = new_step(&g, STEP_STOPPABLE, &top);
  add_child(p->root, on_own_scheduler(&g, &top));
  p->receiver = new_step(&g, STEP_RECEIVER, &top);
  p->receiver->x = host_element(&g, top.readable);
}
