#include "backend/gpu/persistent/generate.h"

#include "backend/gpu/tuning.h"

/* What comes last in a round is given `watch`, the requests to look for, and returns whether its own barrier did. */

static bool emit_list(draft *d, const node *n, const char *watch);

static void emit_barrier_if_needed(draft *d) {
  if (d->needs_barrier) emit(d, "team.sync();\n");
  d->needs_barrier = false;
}

static bool emit_release(draft *d, const char *watch) {
  text_printf(&d->code, "}\nteam.release<%s>();\n", watch ? watch : "");
  d->needs_barrier = false;
  return watch != NULL;
}

/* Gathering is a barrier for the leader, so none is needed before it. */
static void emit_leader_start(draft *d) { emit(d, "if (no_sums none; team.gather(none)) {\n"); }

static bool emit_group(draft *d, const group *g, const char *watch) {
  const size_t first = draft_add_kernels(d, g);
  if (g->ranged) emit_barrier_if_needed(d);
  emit(d, "{\n");
  emit_sums(d, g, first);
  if (g->ranged) emit_pass(d, g, first, true);
  d->needs_barrier = true;
  if (group_gathers(g)) {
    emit(d, "if (team.gather(sums)) {\n");
    emit_ending(d, g, first);
    emit_release(d, watch);
  }
  emit(d, "}\n");
  return watch && group_gathers(g);
}

/* Slots are written only by the leader or between two barriers, so a condition can be read with no barrier before. */
static bool emit_copy(draft *d, const copy_node *copy, const char *watch) {
  const gpu_copy job = job_of_copy(copy);
  const size_t member = draft_add_member(d, "gpu_copy", &job, sizeof job);
  const bool writes_slot = is_slot(d->seg, copy->dst);
  if ((writes_slot || is_slot(d->seg, copy->src)) && copy->bytes <= MAX_LEADER_COPY_BYTES) {
    emit_leader_start(d);
    text_printf(&d->code, "  copy_alone(p.m%zu);\n", member);
    return emit_release(d, watch);
  }
  d->needs_barrier |= writes_slot;
  emit_barrier_if_needed(d);
  text_printf(&d->code, "copy_together<%s>(p.m%zu);\n", job.row_bytes ? "true" : "false", member);
  d->needs_barrier = true;
  if (writes_slot) emit_barrier_if_needed(d);
  return false;
}

static void emit_round(draft *d, const loop_node *loop, size_t member, unsigned pause_point) {
  const char *watch = pause_point ? "FOR_STOP_OR_PAUSE" : "FOR_STOP";
  if (loop->round_is_read) {
    emit_leader_start(d);
    text_printf(&d->code, "  *p.m%zu.round = round;\n", member);
    emit_release(d, NULL);
  }
  bool watched = emit_list(d, loop->head, loop->tail ? NULL : watch);
  if (loop->condition) text_printf(&d->code, "const bool leaves = *p.m%zu.condition == %d;\n", member, loop->exit_on);
  else text_printf(&d->code, "const bool leaves = round + 1 == p.m%zu.count;\n", member);
  if (loop->condition && loop->tail) {
    emit_barrier_if_needed(d);
    emit(d, "if (leaves) break;\n");
  }
  if (loop->tail) watched = emit_list(d, loop->tail, watch);
  if (!watched) text_printf(&d->code, "team.sync<%s>();\n", watch);
  d->needs_barrier = false;
  if (pause_point) text_printf(&d->code, "if (team.halts(%u, leaves, p.m%zu, round)) return;\n", pause_point, member);
  emit(d, pause_point ? "if (leaves) break;\n" : "if (leaves) break;\nif (team.halts()) return;\n");
}

/* `pause_point` is 0 if the loop cannot pause. */
static void emit_loop(draft *d, const loop_node *loop, unsigned pause_point) {
  const gpu_loop facts = {loop->condition, (long long *)loop->round, loop->count};
  const size_t member = draft_add_member(d, "gpu_loop", &facts, sizeof facts);
  const bool was_in_loop = d->in_loop;
  if (!loop->round_is_read) emit_barrier_if_needed(d);
  emit(d, "for (long long round = ");
  if (pause_point) text_printf(&d->code, "p.header.resume_point == %u ? *p.m%zu.round : ", pause_point, member);
  emit(d, "0;; ++round) {\n");
  d->in_loop = true;
  emit_round(d, loop, member, pause_point);
  d->in_loop = was_in_loop;
  emit(d, "}\n");
}

static void emit_branch(draft *d, const branch_node *branch) {
  const size_t member = draft_add_member(d, "const bool *", &branch->condition, sizeof branch->condition);
  const bool at_entry = d->needs_barrier;
  text_printf(&d->code, "if (*p.m%zu) {\n", member);
  emit_list(d, branch->yes, NULL);
  const bool after_yes = d->needs_barrier;
  d->needs_barrier = at_entry;
  emit(d, "} else {\n");
  emit_list(d, branch->no, NULL);
  emit(d, "}\n");
  d->needs_barrier |= after_yes;
}

/* The branches run in turn. Each needs a barrier only after what came before the fork. */
static void emit_fork(draft *d, const fork_node *fork) {
  emit_barrier_if_needed(d);
  bool after_any = false;
  for (size_t k = 0; k < fork->count; ++k) {
    d->needs_barrier = false;
    emit_list(d, fork->branches[k], NULL);
    after_any |= d->needs_barrier;
  }
  d->needs_barrier = after_any;
}

/* Emits the node `*n`, or the group that starts there, and moves past it. */
static bool emit_step(draft *d, const node **n, const char *watch) {
  const node *step = *n;
  const group g = step->kind == NODE_KERNEL ? group_at(step, true) : (group){.after = step->next};
  *n = g.after;
  switch (step->kind) {
  case NODE_KERNEL: return emit_group(d, &g, g.after ? NULL : watch);
  case NODE_TILES:
  case NODE_FOREIGN: break; /* never in a persistent kernel */
  case NODE_COPY: return emit_copy(d, &step->copy, g.after ? NULL : watch);
  case NODE_FORK: emit_fork(d, &step->fork); break;
  case NODE_LOOP: emit_loop(d, &step->loop, 0); break;
  case NODE_BRANCH: emit_branch(d, &step->branch); break;
  }
  return false;
}

static bool emit_list(draft *d, const node *n, const char *watch) {
  bool watched = false;
  while (n) watched = emit_step(d, &n, watch);
  return watched;
}

/* After a pause, all that comes before its point is skipped. */
static void emit_top_level(draft *d, const node *n) {
  for (unsigned point = FIRST_PAUSE_POINT; n; point += POINTS_PER_LOOP) {
    text_printf(&d->code, "if (p.header.resume_point < %u) {\n", point);
    while (n && n->kind != NODE_LOOP) emit_step(d, &n, NULL);
    emit(d, "}\n");
    if (!n) return;
    text_printf(&d->code, "if (p.header.resume_point <= %u) {\n", point);
    emit_loop(d, &n->loop, point);
    emit(d, "}\n");
    n = n->next;
  }
}

bool generate_persistent(draft *d) {
  draft_begin(d);
  emit_top_level(d, d->seg->first);
  return draft_finish(d);
}
