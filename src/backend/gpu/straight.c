#include "backend/gpu/straight.h"

typedef enum treatment { KEEP, DROP, UNROLL, ENTER, REFUSE } treatment;

static treatment treatment_of_launch(const launch *l) {
  if (!launch_steers(l)) return KEEP;
  return !l->group.first && (l->steering.after == STEER_ENTER || l->steering.after == STEER_RESUME) ? DROP : REFUSE;
}

static treatment treatment_of(const action *a) {
  switch (a->kind) {
  case DO_LAUNCH: return treatment_of_launch(a->launch);
  case DO_COPY: return KEEP;
  case DO_FORK: return a->edges ? KEEP : REFUSE; /* such a fork holds no loop */
  case DO_WHILE: return is_brief_alone(&a->control->loop) ? UNROLL : REFUSE;
  case DO_IF: return ENTER; /* what follows a loop; the steering of a branch has been refused */
  default: return REFUSE;
  }
}

/* Returns the new end of the list, or NULL. */
static action **append_straight(action **end, const action *a, arena *memory) {
  for (; a && end; a = a->next) {
    const treatment t = treatment_of(a);
    if (t == REFUSE) return NULL;
    if (t == ENTER) end = append_straight(end, a->body, memory);
    if (t == ENTER || t == DROP) continue;
    action *copy = *end = arena_alloc(memory, sizeof *copy);
    if (!copy) return NULL;
    *copy = t == KEEP ? *a : *a->body;
    if (t == UNROLL) copy->count = (size_t)a->control->loop.count;
    copy->next = NULL;
    end = &copy->next;
  }
  return end;
}

action *straighten(const action *first, arena *memory) {
  action *straight = NULL;
  return append_straight(&straight, first, memory) ? straight : NULL;
}
