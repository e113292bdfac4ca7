/* From a program to senders. */
#include "stage.h"

static cx_sender *child(stage *st, const step *s, int k) { return build(st, s->children[k]); }

static cx_sender *list(stage *st, const step *s, cx_sender *(*compose)(cx_sender *const *, size_t)) {
  cx_sender *children[MOST_CHILDREN];
  for (int k = 0; k < s->child_count; ++k) children[k] = child(st, s, k);
  return compose(children, (size_t)s->child_count);
}

static cx_sender *dag(stage *st, const step *s) {
  cx_sender *steps[MOST_CHILDREN];
  cx_edge edges[MOST_CHILDREN * MOST_CHILDREN];
  size_t numbers[MOST_CHILDREN], edge_count = 0;
  for (int k = 0; k < s->child_count; ++k) {
    numbers[k] = (size_t)(s->flag ? s->child_count - 1 - k : k);
    steps[numbers[k]] = child(st, s, k);
    for (int from = 0; from < k; ++from)
      if (has_edge(s, from, k)) edges[edge_count++] = (cx_edge){numbers[from], numbers[k]};
  }
  return cx_dag(steps, (size_t)s->child_count, edges, edge_count);
}

static void disown(void *user) { atomic_fetch_sub(&((stage *)user)->owned, 1); }

static cx_sender *owning(stage *st, const step *s) {
  atomic_fetch_add(&st->owned, 1);
  return cx_owning(child(st, s, 0), st, disown);
}

static cx_sender *deferred(cx_call *call, void *user) {
  const actor *self = user;
  (void)call;
  return cx_group(child(self->stage, self->step, 0));
}

static cx_sender *just_error(const step *s) {
  char text[32];
  snprintf(text, sizeof text, "fault %d.", FIRST_ERROR_CODE + s->id);
  return cx_just_error(FIRST_ERROR_CODE + s->id, text);
}

static cx_sender *build_bare(stage *st, const step *s) {
  switch (s->kind) {
  case STEP_PIPE: return list(st, s, cx_pipe_n);
  case STEP_GROUP: return cx_group(child(st, s, 0));
  case STEP_LABEL: return cx_label("label", child(st, s, 0));
  case STEP_OWNING: return owning(st, s);
  case STEP_DEFER: return cx_defer(deferred, &st->actors[s->id]);
  case STEP_STOPPABLE: return cx_stoppable(st->sources[s->target], child(st, s, 0));
  case STEP_UNSTOPPABLE: return cx_unstoppable(child(st, s, 0));
  case STEP_FINALLY: return cx_finally(child(st, s, 0));
  case STEP_PASS: return cx_pass();
  case STEP_FORWARD: return cx_forward();
  case STEP_JUST: return s->sends ? CX_JUST(int64_t, s->number) : cx_just();
  case STEP_JUST_ERROR: return just_error(s);
  case STEP_JUST_STOPPED: return cx_just_stopped();
  case STEP_ITERATION: return cx_iteration();
  case STEP_SPLIT: return cx_ref(st->splits[s->target]);
  case STEP_SCHEDULE: return cx_schedule(st->schedulers[s->target]);
  case STEP_CONTINUES_ON: return cx_continues_on(st->schedulers[s->target]);
  case STEP_STARTS_ON: return cx_starts_on(st->schedulers[s->target], child(st, s, 0));
  case STEP_ON: return cx_on(st->schedulers[s->target], child(st, s, 0));
  case STEP_DELAY: return cx_delay(s->number);
  case STEP_WHEN_ALL: return list(st, s, cx_when_all_n);
  case STEP_WHEN_ANY: return list(st, s, cx_when_any_n);
  case STEP_DAG: return dag(st, s);
  case STEP_REPEAT_N: return cx_repeat_n(s->number, child(st, s, 0));
  case STEP_REPEAT_WHILE: return cx_repeat_while(child(st, s, 0), child(st, s, 1));
  case STEP_REPEAT_UNTIL: return cx_repeat_until(child(st, s, 0));
  case STEP_IF: return cx_if(child(st, s, 0), child(st, s, 1));
  case STEP_KERNEL:
  case STEP_COMBINE:
  case STEP_KERNEL_TEST: return build_kernel(st, s);
  case STEP_COPY: return cx_copy(element_at(st, s->y), element_at(st, s->x), (size_t)s->number * sizeof(int64_t));
  case STEP_SWAP: return cx_swap(element_at(st, s->y), element_at(st, s->x), (size_t)s->number * sizeof(int64_t));
  case STEP_INTO: return CX_INTO(element_at(st, s->y));
  default: return build_host_step(st, s);
  }
}

/* A region is a group, so it changes nothing about a step that earlier errors and stops skip anyway. */
static bool may_be_region(const step *s) {
  switch (s->kind) {
  case STEP_GROUP:
  case STEP_LABEL:
  case STEP_JUST:
  case STEP_WHEN_ALL:
  case STEP_DAG:
  case STEP_REPEAT_N:
  case STEP_REPEAT_WHILE:
  case STEP_REPEAT_UNTIL:
  case STEP_IF:
  case STEP_KERNEL:
  case STEP_COMBINE:
  case STEP_KERNEL_TEST:
  case STEP_COPY:
  case STEP_INTO: return true;
  default: return false;
  }
}

cx_sender *build(stage *st, const step *s) {
  cx_sender *bare = build_bare(st, s);
  return st->machine->observed && s->id % 3 == 0 && may_be_region(s) ? cx_scoped_region("region", bare) : bare;
}
