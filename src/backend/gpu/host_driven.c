/* Each advance_ function returns true when its actions are all queued. Otherwise it has noted where to go on, so that
 * the branches of a fork can take turns, and none waits for another's loop to end. */
#include "backend/gpu/host_driven.h"

#include "backend/gpu/gates.h"

static bool succeeds(host_run *run, int result) {
  run->result = result;
  return result == 0;
}

static bool has_ended(const host_run *run) {
  return run->result != 0 || (run->seg->signals && atomic_load(&run->seg->signals->halted));
}

bool host_run_halts_for_stop(const host_run *run) {
  if (atomic_load(&run->seg->signals->stop)) atomic_store(&run->seg->signals->halted, HALTED_BY_STOP);
  return has_ended(run);
}

static void fetch_condition(host_run *run, const action *a, const bool *condition) {
  run->result = run->queue->copy(
      run, &(copy_node){.dst = &run->conditions[a->condition_index], .src = condition, .bytes = sizeof(bool)});
}

static bool begin_round(host_run *run, action *a) {
  const slot_input round = {.slot = a->control->loop.round, .source = &a->round, .bytes = sizeof a->round};
  a->phase = IN_HEAD;
  move_to(a->cursors, a->branches[0]);
  return !a->control->loop.round_is_read || succeeds(run, run->queue->fill_slot(run, &round));
}

/* Follows the pseudocode at loop_node. Every round waits once, so the host is never far ahead of a stop. */
static bool advance_loop(host_run *run, action *a) {
  const loop_node *loop = &a->control->loop;
  for (;;) {
    switch (a->phase) {
    case NOT_BEGUN:
      a->round = 0;
      if (!begin_round(run, a)) return false;
      break;
    case IN_HEAD:
      if (!advance_list(run, a->cursors)) return false;
      a->phase = AT_TEST;
      if (!loop->condition) break;
      fetch_condition(run, a, loop->condition);
      return false;
    case AT_TEST:
      if (loop->condition && run->conditions[a->condition_index] == loop->exit_on) return true;
      a->phase = IN_BODY;
      move_to(a->cursors, a->branches[1]);
      break;
    case IN_BODY:
      if (!advance_list(run, a->cursors)) return false;
      if (++a->round == loop->count) return true;
      a->phase = BETWEEN_ROUNDS;
      if (!loop->condition) return false;
      break;
    default:
      if (host_run_halts_for_stop(run) || !begin_round(run, a)) return false;
    }
  }
}

static bool advance_branch(host_run *run, action *a) {
  if (a->phase == NOT_BEGUN) {
    a->phase = AT_TEST;
    fetch_condition(run, a, a->control->branch.condition);
    return false;
  }
  if (a->phase == AT_TEST) move_to(a->cursors, a->branches[run->conditions[a->condition_index] ? 0 : 1]);
  a->phase = IN_BODY;
  return advance_list(run, a->cursors);
}

static bool advance_guard(host_run *run, action *a) {
  const bool has_waited = a->phase == AT_TEST;
  a->phase = AT_TEST;
  if (has_waited && segment_has_failed(run->seg)) atomic_store(&run->seg->signals->halted, HALTED_BY_STOP);
  return has_waited;
}

static bool advance_fork(host_run *run, action *a) {
  for (size_t k = 0; k < a->count && a->phase == NOT_BEGUN; ++k) move_to(&a->cursors[k], a->branches[k]);
  a->phase = IN_BODY;
  bool all_queued = true;
  for (size_t k = 0; k < a->count && (all_queued || !a->edges); ++k) all_queued &= advance_list(run, &a->cursors[k]);
  return all_queued;
}

static bool advance_action(host_run *run, action *a) {
  switch (a->kind) {
  case DO_LAUNCH: return succeeds(run, run->queue->launch(run, a->launch));
  case DO_COPY: return succeeds(run, run->queue->copy(run, a->copy));
  case DO_FOREIGN: return a->gate ? advance_with_gates(run, a) : succeeds(run, run->queue->foreign(run, a->foreign));
  case DO_FORK: return advance_fork(run, a);
  case DO_HOST_GUARD: return advance_guard(run, a);
  case DO_HOST_LOOP: return advance_loop(run, a);
  case DO_HOST_BRANCH: return advance_branch(run, a);
  default: return advance_with_gates(run, a);
  }
}

bool advance_list(host_run *run, action **cursor) {
  while (*cursor && !has_ended(run) && advance_action(run, *cursor)) move_to(cursor, (*cursor)->next);
  return !*cursor;
}

void host_run_begin(host_run *run, action *first) {
  run->result = 0;
  move_to(&run->cursor, first);
}

int host_run_advance(host_run *run) {
  run->awaits_decision = false;
  advance_list(run, &run->cursor);
  if (has_ended(run)) run->cursor = NULL;
  run->waits += run->awaits_decision;
  return run->result;
}
