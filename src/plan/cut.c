/* Finds the longest runs of steps that one back end can take whole, and makes each a segment. */
#include "plan/lower.h"
#include "plan/roles.h"
#include "pool/pool.h"

typedef struct cutter {
  builder *b;
  role_table roles;
  vector import_of_value;
  planned_segment **segments_end;
  unsigned loops, forks, races; /* that the host runs, around the current step */
} cutter;

/* The role of a step that is in no fork, loop or branch of the segment. */
static role outer_role(const cutter *c, const step *s, const cx_scheduler *scheduler) {
  const role r = whole_role(&c->roles, s, scheduler);
  if (r == ROLE_HOST || s->kind != STEP_REGION || s->sender->kind != SENDER_PUSH_REGION) return r;
  return (c->b->tracing & TRACE_RANGES) || has_outer_move(&c->roles, s) ? ROLE_HOST : r;
}

/* Where a segment that begins with the next work would start, or NULL with `*resume` set if there is none.
 * A move before the first work stays with the host, which looks for a stop request there. */
static step *find_start(const cutter *c, step *s, step **resume) {
  const cx_scheduler *scheduler = s->scheduler;
  step *start = s;
  for (step *at = s;; at += step_length(at)) {
    const role r = outer_role(c, at, scheduler);
    if (r == ROLE_WORK) return start;
    if (r == ROLE_HOST) {
      *resume = at == s ? NULL : at;
      return NULL;
    }
    if (at->kind == STEP_MOVE || (step_opens(at) && at->kind != STEP_REGION)) start = at + step_length(at);
  }
}

/* Lowers steps for as long as they fit, and returns the step after the last that does work or stores. */
static const step *lower_run(const cutter *c, lowering *l, const step *start) {
  const step *end = start;
  lowering_state kept = l->now;
  for (const step *at = start; at;) {
    const role r = outer_role(c, at, start->scheduler);
    at = r == ROLE_HOST ? NULL : lower_next(l, at);
    if (!at || r == ROLE_NEUTRAL) continue;
    end = at;
    kept = l->now;
  }
  lowering_undo(l, &kept);
  return end;
}

static void make_segment(cutter *c, lowering *l, step *start, const step *end) {
  builder *b = c->b;
  const plan_context *context = b->context;
  planned_segment *s = builder_alloc(b, sizeof *s);
  if (!s) return;
  const bool on_device = scheduler_is_device(start->scheduler);
  *s = (planned_segment){.segment.scheduler = start->scheduler,
                         .label = start->label,
                         .is_move = start->kind == STEP_FOREIGN && (start->flags & STEP_ENTERS_STREAM),
                         .reads_host = on_device && b->kernel_reads_host};
  *c->segments_end = s;
  c->segments_end = &s->next;
  b->plan->has_device_work |= on_device;
  lowering_finish(l, s, end->kind == STEP_END && context->drops_values);
  s->segment.runs_once = l->runs_once;
  s->segment.is_in_host_loop = c->loops > 0;
  s->segment.threads = !on_device && start->scheduler->pool ? pool_seats(start->scheduler->pool) : 0;
  /* A stream of the caller's waits for each branch's work, so no other branch may queue there. */
  const bool avoids_siblings = s->has_loop || start->scheduler->spec.borrows_stream;
  s->segment.own_queue = context->in_race || c->races > 0 || (avoids_siblings && (context->in_fork || c->forks > 0));
  b->status = planned_segment_place(l, s, b->err);
  *start = (step){.kind = STEP_SEGMENT,
                  .jump = (int32_t)(end - start),
                  .scheduler = start->scheduler,
                  .policy = start->policy,
                  .sender = start->sender,
                  .label = start->label,
                  .incoming = start->incoming,
                  .state = s};
}

static step *leave_with_host(cutter *c, step *s) {
  const int change = s->kind == STEP_FORK || s->kind == STEP_LOOP       ? 1
                     : s->kind == STEP_JOIN || s->kind == STEP_LOOP_END ? -1
                                                                        : 0;
  if (s->kind == STEP_LOOP || s->kind == STEP_LOOP_END) c->loops += (unsigned)change;
  else c->forks += (unsigned)change;
  if (change != 0 && is_race(s)) c->races += (unsigned)change;
  return s + 1;
}

/* The first work from `start` on did not fit. Returns where to try next: not at each neutral step before that work,
 * which would take quadratic time. A kernel fits once its values are left to be checked at run time. */
static step *pass_misfit(cutter *c, step *start) {
  step *work = start;
  while (outer_role(c, work, start->scheduler) == ROLE_NEUTRAL) work += step_length(work);
  if (work != start) return work;
  if (start->kind != STEP_KERNEL) return leave_with_host(c, start);
  start->incoming = NULL;
  return start;
}

/* Returns the first step that it has not dealt with. */
static step *cut_from(cutter *c, step *s) {
  step *resume = NULL;
  step *start = stands_alone(s) ? s : find_start(c, s, &resume);
  if (!start) return resume ? resume : leave_with_host(c, s);
  lowering l;
  lowering_begin(&l, &c->b->plan->memory, &c->import_of_value, start);
  l.tracing = c->b->tracing;
  l.runs_once = c->b->context->runs_once && c->loops == 0;
  const step *end = stands_alone(start) ? lower_next(&l, start) : lower_run(c, &l, start);
  if (l.out_of_memory) c->b->status = error_no_memory(c->b->err);
  if (l.out_of_memory || !l.now.first_work) return pass_misfit(c, start);
  make_segment(c, &l, start, end);
  return start + (end - start);
}

void cut_segments(builder *b) {
  cutter c = {.b = b, .segments_end = &b->plan->segments};
  if (count_roles(b, &c.roles) && follow_callers_streams(b->plan, &c.roles)) count_roles(b, &c.roles);
  for (step *s = b->plan->steps; b->status == CX_OK && s->kind != STEP_END;) s = cut_from(&c, s);
}
