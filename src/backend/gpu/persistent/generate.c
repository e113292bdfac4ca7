#include "backend/gpu/persistent/generate.h"

#include "backend/gpu/persistent/held_code.h"

typedef struct writer {
  draft *draft;
  held_writer held;
  unsigned pause_point; /* of the loop at the top level that is being written */
  bool has_inner_loop;  /* so far */
  unsigned forks;       /* around this point */
  unsigned guards;      /* so far */
} writer;

/* What comes last in a round is given `watch`, the requests to look for, and returns whether its own barrier did. */
static bool emit_list(writer *w, const node *n, const char *watch);

/* ---- Barriers ---- */

static void emit_barrier_if_needed(draft *d) {
  if (d->needs_barrier) emit(d, "team.sync();\n");
  d->needs_barrier = false;
}

static bool emit_release(draft *d, const char *watch) {
  text_printf(&d->code, "}\nteam.release<%s>();\n", watch ? watch : "");
  d->needs_barrier = false;
  return watch != NULL;
}

/* Around the leader's work. Gathering is a barrier for the leader, so none is needed before it. Work on held scalars is
 * done in every block, and concerns no other. */
static void emit_leader_start(writer *w) {
  emit(w->draft, holds_scalars(&w->held) ? "sync_block();\nif (thread_index() == 0) {\n"
                                         : "if (no_sums none; team.gather(none)) {\n");
}

static bool emit_leader_end(writer *w, const char *watch) {
  if (!holds_scalars(&w->held)) return emit_release(w->draft, watch);
  emit(w->draft, "}\nsync_block();\n");
  return false;
}

/* All threads leave together: the kernel, or first the branch of a fork, since the others must still run. */
static void emit_guard(writer *w) {
  text_printf(&w->draft->code, "if (failure_was_seen(p.failures)) %s;\n", w->forks ? "break" : "return");
  ++w->guards;
}

/* ---- Groups and copies ---- */

static bool emit_exchange(writer *w, const group *g, size_t first, const char *watch) {
  draft *d = w->draft;
  bool publishes = false;
  for (size_t k = first; k < first + g->ranged; ++k) publishes |= writes_for_others(&w->held.data, d->steps[k]);
  const char *watched = watch ? watch : "FOR_NOTHING";
  text_printf(&d->code, "if (team.exchange<%d, %s>(sums)) {\n", publishes, watched);
  emit_ending(d, g, first);
  text_printf(&d->code, "}\nteam.go_on<%s>();\n", watched);
  d->needs_barrier = false;
  return watch != NULL;
}

static bool emit_gathering(writer *w, const group *g, size_t first, const char *watch) {
  if (g->reductions && holds_scalars(&w->held)) return emit_exchange(w, g, first, watch);
  if (g->reductions) emit(w->draft, "if (team.gather(sums)) {\n");
  else emit_leader_start(w);
  emit_ending(w->draft, g, first);
  if (g->can_fail) emit(w->draft, "  look_for_failure(p.failures);\n");
  return emit_leader_end(w, watch);
}

static bool emit_group(writer *w, const group *g, const char *watch) {
  draft *d = w->draft;
  const size_t first = draft_add_kernels(d, g);
  move_group_to_chip(&w->held, g, first);
  if (g->ranged) emit_barrier_if_needed(d);
  emit(d, "{\n");
  emit_sums(d, g, first);
  if (g->ranged && !emit_held_pass(&w->held, g, first)) emit_pass(d, g, first, true);
  d->needs_barrier |= g->ranged > 0;
  const bool watched = (group_gathers(g) || g->can_fail) && emit_gathering(w, g, first, watch);
  emit(d, "}\n");
  if (g->can_fail) emit_guard(w);
  return watched;
}

static void emit_copy_alone(writer *w, const copy_node *copy, size_t member) {
  draft *d = w->draft;
  if (!holds_scalars(&w->held)) {
    TEXT_NUMBERS(&d->code, "  copy_alone(p.m%zu);\n", member);
    return;
  }
  emit(d, "  memcpy(");
  emit_address(&w->held, "char *", copy->dst, member, ".dst");
  emit(d, ", ");
  emit_address(&w->held, "const char *", copy->src, member, ".src");
  TEXT_NUMBERS(&d->code, ", %zu);\n", copy->bytes);
}

/* Slots are written only by the leader or between two barriers, so a condition can be read with no barrier before. */
static bool emit_copy(writer *w, const copy_node *copy, const char *watch) {
  draft *d = w->draft;
  const gpu_copy job = job_of_copy(copy);
  const size_t member = draft_add_member(d, "gpu_copy", &job, sizeof job);
  if (leader_copies(d->seg, copy)) {
    emit_leader_start(w);
    emit_copy_alone(w, copy, member);
    return emit_leader_end(w, watch);
  }
  const bool writes_slot = is_slot(d->seg, copy->dst);
  d->needs_barrier |= writes_slot;
  emit_barrier_if_needed(d);
  text_printf(&d->code, "copy_together<%s>(p.m%zu);\n", job.row_bytes ? "true" : "false", member);
  d->needs_barrier = true;
  if (writes_slot) emit_barrier_if_needed(d);
  return false;
}

/* ---- Loops. `pause_point` is 0 for one that cannot pause ---- */

static void emit_halting(writer *w, const loop_node *loop, size_t member, unsigned pause_point) {
  draft *d = w->draft;
  if (pause_point) {
    TEXT_NUMBERS(&d->code, "if (team.halts(%u, leaves, ", pause_point);
    emit_address(&w->held, "long long *", loop->round, member, ".round");
    emit(d, ", round)) ");
  } else {
    emit(d, "if (leaves) break;\nif (team.halts()) ");
  }
  if (holds_anything(&w->held)) TEXT_NUMBERS(&d->code, "goto ended%u;\n", w->pause_point);
  else emit(d, "return;\n");
  if (pause_point) emit(d, "if (leaves) break;\n");
}

static void emit_test(writer *w, const loop_node *loop, size_t member) {
  draft *d = w->draft;
  if (!loop->condition) {
    TEXT_NUMBERS(&d->code, "const bool leaves = round + 1 == p.m%zu.count;\n", member);
    return;
  }
  emit(d, "const bool leaves = *");
  emit_address(&w->held, "const bool *", loop->condition, member, ".condition");
  TEXT_NUMBERS(&d->code, " == %d;\n", loop->exit_on);
  if (!loop->tail) return;
  emit_barrier_if_needed(d);
  emit(d, "if (leaves) break;\n");
}

static void emit_round(writer *w, const loop_node *loop, size_t member, unsigned pause_point) {
  draft *d = w->draft;
  const char *watch = pause_point ? "FOR_STOP_OR_PAUSE" : "FOR_STOP";
  if (loop->round_is_read) {
    emit_leader_start(w);
    emit(d, "  *");
    emit_address(&w->held, "long long *", loop->round, member, ".round");
    emit(d, " = round;\n");
    emit_leader_end(w, NULL);
  }
  bool watched = emit_list(w, loop->head, loop->tail ? NULL : watch);
  emit_test(w, loop, member);
  if (loop->tail) watched = emit_list(w, loop->tail, watch);
  if (!watched) text_printf(&d->code, "team.sync<%s>();\n", watch);
  d->needs_barrier = false;
  emit_halting(w, loop, member, pause_point);
}

static void emit_loop(writer *w, const loop_node *loop, unsigned pause_point) {
  draft *d = w->draft;
  const gpu_loop facts = {loop->condition, (long long *)loop->round, loop->count};
  const size_t member = draft_add_member(d, "gpu_loop", &facts, sizeof facts);
  const bool was_in_loop = d->in_loop;
  w->has_inner_loop |= !pause_point;
  emit(d, "{\nlong long round = ");
  if (pause_point) TEXT_NUMBERS(&d->code, "p.header.resume_point == %u ? *p.m%zu.round : ", pause_point, member);
  emit(d, "0;\n");
  if (!loop->round_is_read || holds_scalars(&w->held)) emit_barrier_if_needed(d);
  emit(d, "for (;; ++round) {\n");
  d->in_loop = true;
  emit_round(w, loop, member, pause_point);
  d->in_loop = was_in_loop;
  emit(d, "}\n}\n");
}

/* A fork has none. */
static bool has_loop(const node *n) {
  for (; n; n = n->next)
    if (n->kind == NODE_LOOP || (n->kind == NODE_BRANCH && (has_loop(n->branch.yes) || has_loop(n->branch.no))))
      return true;
  return false;
}

/* A stop that an inner loop sees in its last round is reported at the end of a later round. A loop that leaves at its
 * test may reach none; if it held data, it would then skip the rest of the segment and not tell the host. */
static bool may_hide_a_stop(const writer *w, const node *n) {
  return n->next && n->loop.condition && n->loop.tail && (w->has_inner_loop || has_loop(n->loop.head));
}

static void emit_top_level_loop(writer *w, const node *n) {
  draft *d = w->draft;
  if (!may_hide_a_stop(w, n)) emit_held_loading(&w->held, &n->loop);
  /* Every block must have its scalars before one of them uses or stores any. */
  d->needs_barrier |= holds_scalars(&w->held);
  emit_loop(w, &n->loop, w->pause_point);
  if (holds_anything(&w->held)) {
    TEXT_NUMBERS(&d->code, "ended%u:\n", w->pause_point);
    emit_held_storing(&w->held);
    if (n->next) emit(d, "if (team.is_halting()) return;\nteam.sync();\n");
  }
  held_data_free(&w->held.data);
}

/* ---- Lists ---- */

static void emit_branch(writer *w, const branch_node *branch) {
  draft *d = w->draft;
  const size_t member = draft_add_member(d, "const bool *", &branch->condition, sizeof branch->condition);
  const bool at_entry = d->needs_barrier;
  emit(d, "if (*");
  emit_address(&w->held, "const bool *", branch->condition, member, "");
  emit(d, ") {\n");
  emit_list(w, branch->yes, NULL);
  const bool after_yes = d->needs_barrier;
  d->needs_barrier = at_entry;
  emit(d, "} else {\n");
  emit_list(w, branch->no, NULL);
  emit(d, "}\n");
  d->needs_barrier |= after_yes;
}

/* The branches run in turn. Each needs a barrier only after what came before the fork. */
static void emit_fork(writer *w, const fork_node *fork) {
  draft *d = w->draft;
  emit_barrier_if_needed(d);
  const unsigned guards = w->guards;
  bool after_any = false;
  ++w->forks;
  for (size_t k = 0; k < fork->count; ++k) {
    d->needs_barrier = false;
    if (d->seg->failure) emit(d, "do {\n");
    emit_list(w, fork->branches[k], NULL);
    if (d->seg->failure) emit(d, "} while (false);\n");
    after_any |= d->needs_barrier;
  }
  --w->forks;
  d->needs_barrier = after_any;
  if (w->guards != guards) emit_guard(w);
}

/* As one list, so there is a barrier wherever there might be an edge. */
static void emit_dag(writer *w, const fork_node *fork) {
  for (size_t k = 0; k < fork->count; ++k) emit_list(w, fork->branches[k], NULL);
}

/* Emits the node `*n`, or the group that starts there, and moves past it. */
static bool emit_step(writer *w, const node **n, const char *watch) {
  const node *step = *n;
  const group g = step->kind == NODE_KERNEL ? group_at(step, true) : (group){.after = step->next};
  *n = g.after;
  switch (step->kind) {
  case NODE_KERNEL: return emit_group(w, &g, g.after ? NULL : watch);
  case NODE_TILES:
  case NODE_FOREIGN: break; /* never in a persistent kernel */
  case NODE_COPY: return emit_copy(w, &step->copy, g.after ? NULL : watch);
  case NODE_FORK:
    if (step->fork.edges) emit_dag(w, &step->fork);
    else emit_fork(w, &step->fork);
    break;
  case NODE_LOOP: emit_loop(w, &step->loop, 0); break;
  case NODE_BRANCH: emit_branch(w, &step->branch); break;
  }
  return false;
}

static bool emit_list(writer *w, const node *n, const char *watch) {
  bool watched = false;
  while (n) watched = emit_step(w, &n, watch);
  return watched;
}

/* After a pause, all that comes before its point is skipped. */
static void emit_top_level(writer *w, const node *n) {
  draft *d = w->draft;
  for (w->pause_point = FIRST_PAUSE_POINT; n; w->pause_point += POINTS_PER_LOOP) {
    TEXT_NUMBERS(&d->code, "if (p.header.resume_point < %u) {\n", w->pause_point);
    while (n && n->kind != NODE_LOOP) emit_step(w, &n, NULL);
    emit(d, "}\n");
    if (!n) return;
    TEXT_NUMBERS(&d->code, "if (p.header.resume_point <= %u) {\n", w->pause_point);
    emit_top_level_loop(w, n);
    emit(d, "}\n");
    n = n->next;
  }
}

bool generate_persistent(draft *d, held_share share, held_layout *layout) {
  *layout = (held_layout){.share = share};
  writer w = {.draft = d, .held = {.draft = d, .layout = layout}};
  draft_begin(d);
  emit_top_level(&w, d->seg->first);
  TEXT_NUMBERS(&d->members, "  static constexpr u32 PART_WORDS = %zu;\n", layout->part_words);
  TEXT_NUMBERS(&d->members, "  static constexpr bool HOLDS_WHOLE_ARRAYS = %d;\n", share == HOLD_WHOLE_ARRAYS);
  return draft_finish(d);
}
