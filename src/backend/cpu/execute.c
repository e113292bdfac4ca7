#include "backend/cpu/execute.h"

#include "backend/cpu/program.h"

typedef struct execution {
  program *program;
  const failure_report *failure;
  leader leader;
  uint64_t launches;
} execution;

static cpu_outcome interpret(execution *e, instruction *at, const cpu_run *run) {
  for (;; at = at->next) {
    switch (at->code) {
    case OP_PHASE:
      phase_run(&at->phase, &e->leader);
      e->launches += at->phase.launches;
      if (e->failure->rank.tie) return CPU_FAILED;
      break;
    case OP_FORK:
      e->launches += fork_run(at->fork, &e->leader);
      if (e->failure->rank.tie) return CPU_FAILED;
      break;
    case OP_TILES:
      e->launches += tiles_run_block(at->tiles, leader_team(&e->leader));
      if (e->failure->rank.tie) return CPU_FAILED;
      break;
    case OP_LOOP_BEGIN: *at->loop->round = 0; break;
    case OP_LOOP_TEST:
      if (*at->loop->condition == at->loop->exit_on) at = at->target;
      break;
    case OP_LOOP_END:
      if (++*at->loop->round == at->loop->count) break;
      if (stop_requested(run->stop)) return CPU_STOPPED;
      at = at->target;
      if (!run->should_pause(run->user)) break;
      e->program->paused_at = at->next;
      return CPU_PAUSED;
    case OP_BRANCH:
      if (!*at->condition) at = at->target;
      break;
    case OP_JUMP: at = at->target; break;
    case OP_END: return CPU_DONE;
    }
  }
}

cpu_outcome cpu_execute(segment *seg, const cpu_run *run) {
  program *prepared = seg->prepared;
  execution e = {.program = prepared,
                 .failure = seg->failure,
                 .leader = {.scheduler = seg->scheduler,
                            .pool = seg->threads > 1 ? seg->scheduler->pool : NULL,
                            .owner = run->owner,
                            .widest = &prepared->widest}};
  instruction *paused_at = e.program->paused_at;
  e.program->paused_at = NULL;
  if (paused_at && stop_requested(run->stop)) return CPU_STOPPED;
  const cpu_outcome outcome = interpret(&e, paused_at ? paused_at : e.program->first, run);
  leader_dismiss(&e.leader);
  count_event(&seg->scheduler->counters, CX_COUNT_LAUNCHES, e.launches);
  return outcome;
}
