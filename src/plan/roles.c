#include "plan/roles.h"

#include "backend/memory.h"
#include "sender/copy.h"

/* Larger copies of ordinary memory would pin too much, and gain nothing from being queued. */
#define MOST_STAGED_BYTES ((size_t)64 << 20)

/* Running totals, so that what a step opens can be judged without looking at it again. */
typedef struct totals {
  uint32_t obstacles; /* host steps, and changes of scheduler */
  uint32_t work, stores;
  role role; /* of this step, which the totals do not count yet */
} totals;

static role role_of_access(const builder *b, const step *s, const void *address, size_t bytes) {
  const memory_kind kind = memory_locate(s->scheduler, address);
  if (kind == MEMORY_ELSEWHERE) return ROLE_HOST;
  if (kind != MEMORY_HOST) return ROLE_WORK;
  const bool cannot_stage = bytes > MOST_STAGED_BYTES || b->kernel_reads_host;
  return scheduler_is_device(s->scheduler) && cannot_stage ? ROLE_HOST : ROLE_STORE;
}

static role combine(role a, role b) { return a == ROLE_HOST || b == ROLE_HOST ? ROLE_HOST : a > b ? a : b; }

bool stands_alone(const step *s) {
  return s->kind == STEP_FOREIGN && s->sender->count == CALL_ON_EVERY_PASS && scheduler_is_device(s->scheduler);
}

/* On a CPU the fibers keep it: they skip what has not started at an error or a stop, and carry check=on's pasts. */
static bool takes_dags(const cx_scheduler *s) { return scheduler_is_device(s) && !s->spec.check; }

static role role_of(const builder *b, const step *s) {
  const cx_sender *sender = s->sender;
  switch (s->kind) {
  case STEP_KERNEL: return ROLE_WORK;
  case STEP_FOREIGN: return scheduler_is_device(s->scheduler) && !stands_alone(s) ? ROLE_WORK : ROLE_HOST;
  case STEP_COPY:
    return combine(combine(role_of_access(b, s, sender->dst, dst_span(sender_rows(sender), sender->size)),
                           role_of_access(b, s, sender->src, src_span(sender_rows(sender), sender->size))),
                   scheduler_is_device(s->scheduler) ? ROLE_STORE : ROLE_WORK);
  case STEP_INTO: {
    const cx_target_ *targets = sender_data(sender);
    role all = ROLE_STORE;
    for (int64_t k = 0; k < sender->count; ++k) all = combine(all, role_of_access(b, s, targets[k].address, 1));
    return all;
  }
  case STEP_BODY: return s->flags & STEP_GUARDS ? ROLE_HOST : ROLE_NEUTRAL;
  case STEP_FORK: return is_race(s) || (is_dag(s) && !takes_dags(s->scheduler)) ? ROLE_HOST : ROLE_NEUTRAL;
  case STEP_REGION: return s->flags & STEP_TAKES_TURNS ? ROLE_HOST : ROLE_NEUTRAL;
  case STEP_REGION_END:
  case STEP_FORWARD:
  case STEP_JUST:
  case STEP_ITERATION:
  case STEP_MOVE:
  case STEP_BRANCH_END:
  case STEP_JOIN:
  case STEP_LOOP:
  case STEP_LOOP_TEST:
  case STEP_LOOP_END:
  case STEP_IF:
  case STEP_ELSE:
  case STEP_IF_END: return ROLE_NEUTRAL;
  default: return ROLE_HOST;
  }
}

bool count_roles(builder *b, role_table *roles) {
  const plan *p = b->plan;
  totals *before = builder_alloc(b, (p->count + 1) * sizeof *before);
  if (!before) return false;
  totals sum = {0};
  for (uint32_t i = 0; i < p->count; ++i) {
    sum.role = role_of(b, &p->steps[i]);
    before[i] = sum;
    sum.obstacles += sum.role == ROLE_HOST || (i > 0 && p->steps[i].scheduler != p->steps[i - 1].scheduler);
    sum.work += sum.role == ROLE_WORK;
    sum.stores += sum.role == ROLE_STORE;
  }
  before[p->count] = sum;
  *roles = (role_table){p->steps, before};
  return true;
}

role own_role(const role_table *roles, const step *s) { return roles->before[s - roles->steps].role; }

role whole_role(const role_table *roles, const step *s, const cx_scheduler *scheduler) {
  const totals *first = &roles->before[s - roles->steps];
  const totals *end = first + step_length(s);
  if (first->role == ROLE_HOST || step_closes(s) || s->scheduler != scheduler || end->obstacles != first[1].obstacles)
    return ROLE_HOST;
  if (end->work != first->work) return ROLE_WORK;
  return s->kind == STEP_LOOP ? ROLE_HOST : end->stores != first->stores ? ROLE_STORE : ROLE_NEUTRAL;
}

bool has_outer_move(const role_table *roles, const step *region) {
  const totals *first = &roles->before[region - roles->steps];
  for (int32_t k = 1; k < region->jump; ++k)
    if (region[k].kind == STEP_MOVE && (first[k].work == first->work || first[k].work == first[region->jump].work))
      return true;
  return false;
}
