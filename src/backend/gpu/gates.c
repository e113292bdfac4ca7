#include "backend/gpu/gates.h"

#include "backend/gpu/tuning.h"
#include "base/extremes.h"
#include "base/system.h"

#include <math.h>

/* ---- Assigning ---- */

typedef struct gate_assigner {
  lowering *lowered;
  const loaded_kernel *copy_kernel;
  arena *memory;
} gate_assigner;

static bool turn_into_launch(const gate_assigner *g, action *copy) {
  gpu_copy *job = arena_alloc(g->memory, sizeof *job);
  launch *l = arena_alloc(g->memory, sizeof *l);
  if (!job || !l) return false;
  *job = job_of_copy(copy->copy);
  *l = copy_launch(g->copy_kernel, job);
  l->next = g->lowered->launches;
  g->lowered->launches = copy->launch = l;
  copy->kind = DO_LAUNCH;
  return true;
}

static bool assign_in_list(const gate_assigner *g, action *a, const graph_condition *gate) {
  for (; a; a = a->next) {
    a->gate = gate;
    if (a->kind == DO_COPY && gate && !turn_into_launch(g, a)) return false;
    if (a->condition) a->condition->number = g->lowered->gate_count++;
    if (!assign_in_list(g, a->body, a->condition ? a->condition : gate)) return false;
    for (size_t k = 0; a->kind == DO_FORK && k < a->count; ++k)
      if (!assign_in_list(g, a->branches[k], gate)) return false;
  }
  return true;
}

bool assign_gates(lowering *lowered, const loaded_kernel *copy_kernel, arena *memory) {
  return assign_in_list(&(gate_assigner){lowered, copy_kernel, memory}, lowered->first, NULL);
}

void bind_gates(action *first, const unsigned *gates) {
  for (action *a = first; a; a = a->next) {
    if (a->kind == DO_LAUNCH && a->gate) a->launch->gate = gates + a->gate->number;
    bind_gates(a->body, gates);
    for (size_t k = 0; a->kind == DO_FORK && k < a->count; ++k) bind_gates(a->branches[k], gates);
  }
}

void aim_steering_at_gates(launch *l, const unsigned *gates) {
  l->steering.first = l->conditions[0] ? (uintptr_t)(gates + l->conditions[0]->number) : 0;
  l->steering.second = l->conditions[1] ? (uintptr_t)(gates + l->conditions[1]->number) : 0;
}

/* ---- Running ---- */

/* Only straight after a wait. */
static bool is_open(const host_run *run, const graph_condition *gate) { return !gate || run->gates[gate->number]; }

static void begin_round(action *a) {
  a->phase = IN_BODY;
  move_to(&a->cursor, a->body);
}

int64_t rounds_of_next_batch(const action *loop) {
  const round_batch *batch = &loop->batch;
  if (!loop->control->loop.condition) return batch->size;
  const double likely_rounds = (double)greatest(loop->round, batch->earlier_rounds);
  return least(batch->size, 1 + (int64_t)sqrt(2 * ROUNDS_OF_A_WAIT * likely_rounds));
}

/* Only a batch that had the whole size, and ran all of it, shows that a longer one would be quick enough. */
void resize_batch(action *loop, int64_t elapsed_ns) {
  round_batch *batch = &loop->batch;
  const int64_t rounds = loop->round - batch->first_round;
  if (elapsed_ns < SHORT_BATCH_NS && rounds == batch->size) batch->size *= 2;
  else if (elapsed_ns > LONG_BATCH_NS) batch->size = rounds / 2;
}

static void begin_batch(const host_run *run, action *loop) {
  round_batch *batch = &loop->batch;
  if (batch->size == 0 || atomic_load(&run->seg->signals->stop)) batch->size = 1;
  batch->first_round = loop->round;
  batch->end_round = loop->round + rounds_of_next_batch(loop);
  batch->began_ns = now_ns();
  batch->waits_before = run->waits;
  begin_round(loop);
}

/* A round in which the host had to wait ends its batch, since it would also wait in rounds that are skipped. */
static bool advance_loop(host_run *run, action *a) {
  if (a->phase == NOT_BEGUN) {
    a->round = 0;
    begin_batch(run, a);
  } else if (a->phase == AT_TEST) {
    if (!is_open(run, a->condition ? a->condition : a->gate)) {
      a->batch.size /= 2;
      a->batch.earlier_rounds = a->batch.first_round;
      return true;
    }
    if (host_run_halts_for_stop(run)) return false;
    resize_batch(a, now_ns() - a->batch.began_ns);
    begin_batch(run, a);
  }
  while (advance_list(run, &a->cursor)) {
    if (++a->round == a->control->loop.count) return true;
    if (a->round == a->batch.end_round || run->waits != a->batch.waits_before) {
      a->phase = AT_TEST;
      run->awaits_decision = true;
      return false;
    }
    begin_round(a);
  }
  return false;
}

static bool advance_rounds(host_run *run, action *a, int64_t count) {
  if (a->phase == NOT_BEGUN) {
    a->round = 0;
    begin_round(a);
  }
  while (a->round < count && advance_list(run, &a->cursor)) {
    ++a->round;
    begin_round(a);
  }
  return a->round == count;
}

/* Neither a mark nor another library's work can look at a gate. */
static bool advance_on_host(host_run *run, action *a) {
  if (a->phase == NOT_BEGUN) {
    a->phase = AT_TEST;
    run->awaits_decision |= a->kind != DO_HOST_MARK;
    return false;
  }
  if (!is_open(run, a->gate)) return true;
  if (a->kind == DO_HOST_MARK) a->control->kernel.kernel->run(a->control->kernel.args, 0, 1, NULL);
  else run->result = run->queue->foreign(run, a->foreign);
  return run->result == 0;
}

bool advance_with_gates(host_run *run, action *a) {
  switch (a->kind) {
  case DO_WHILE: return advance_loop(run, a);
  case DO_IF: return advance_rounds(run, a, 1);
  case DO_UNROLLED: return advance_rounds(run, a, (int64_t)a->count);
  default: return advance_on_host(run, a);
  }
}
