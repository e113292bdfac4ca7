#include "backend/cpu/jit.h"
#include "plan/builder.h"
#include "plan/lower.h"

typedef struct held_sender {
  struct held_sender *next;
  cx_sender *sender;
} held_sender;

const shape no_values = {0, NULL};

void builder_blame(builder *b, const cx_sender *s, cx_status status) {
  char name[KERNEL_NAME_BYTES];
  if (s->kind == SENDER_KERNEL) error_prefix(b->err, kernel_name(s->kernel, name));
  else if (s->kind != SENDER_BROKEN) error_prefix(b->err, sender_name(s));
  if (b->label) error_prefix(b->err, b->label);
  b->status = status;
}

shape *builder_shape(builder *b, size_t count, cx_type_ **types) {
  shape *s = builder_alloc(b, sizeof *s + count * sizeof **types);
  if (!s) return NULL;
  *types = (cx_type_ *)(s + 1);
  *s = (shape){count, *types};
  return s;
}

bool builder_hold(builder *b, cx_sender *s) {
  held_sender *held = builder_alloc(b, sizeof *held);
  if (!held) {
    cx_unref(s);
    return false;
  }
  *held = (held_sender){b->plan->held, s};
  b->plan->held = held;
  return true;
}

bool same_shape(const shape *a, const shape *b) {
  if (a == b || !a || !b) return a == b;
  return a->count == b->count && (a->count == 0 || memcmp(a->types, b->types, a->count * sizeof *a->types) == 0);
}

static inline cx_status run_passes(builder *b) {
  flatten(b, b->plan->root);
  b->plan->outgoing = b->values;
  if (b->status == CX_OK && b->has_segments && !b->context->only_inspected) cut_segments(b);
  return b->status;
}

__attribute__((cold, noinline)) static cx_status run_passes_traced(builder *b) {
  trace_start(NULL);
  b->tracing = b->plan->tracing = b->context->only_inspected ? 0 : (uint8_t)trace_now_needs();
  if (b->tracing) b->plain_then = UINT8_MAX;
  return run_passes(b);
}

cx_status plan_build(plan *p, cx_sender *work, const plan_context *context, cx_error *err) {
  memset(p, 0, offsetof(plan, memory));
  p->root = work;
  if (!work) return sender_flaw(NULL, err);
  builder b = {.plan = p,
               .context = context,
               .err = err,
               .plain_then = SENDER_THEN,
               .scheduler = context->scheduler,
               .values = context->incoming,
               .label = context->label,
               .environment = context->environment,
               .depth = context->depth,
               .loops = context->in_loop};
  return trace_now_needs() ? run_passes_traced(&b) : run_passes(&b);
}

/* All at once, so that the kernels of different segments are compiled side by side too. */
static cx_status compile_for_jit(const plan *p, cx_error *err) {
  native_batch batch = {0};
  cx_status status = CX_OK;
  for (const planned_segment *s = p->segments; s && status == CX_OK; s = s->next)
    if (s->segment.scheduler->spec.jit) status = jit_request_segment(&s->segment, &batch, err);
  if (!batch.first) return status;
  if (status == CX_OK) status = native_batch_resolve(&batch, err);
  native_batch_free(&batch);
  return status;
}

cx_status plan_prepare(plan *p, cx_error *err) {
  const cx_status compiled = compile_for_jit(p, err);
  if (compiled != CX_OK) return compiled;
  for (planned_segment *s = p->segments; s; s = s->next) {
    segment *seg = &s->segment;
    const cx_status status = seg->scheduler->backend->prepare(seg, err);
    s->is_prepared = status == CX_OK;
    if (s->is_prepared) continue;
    if (status != CX_ERR_COMPILE && scheduler_is_device(seg->scheduler)) error_prefix(err, seg->name);
    return status;
  }
  return CX_OK;
}

void plan_destroy(plan *p) {
  for (planned_segment *s = p->segments; s; s = s->next) planned_segment_release(s);
  if (p->temps) free_temps(p->temps);
  for (held_sender *held = p->held; held; held = held->next) cx_unref(held->sender);
  cx_unref(p->root);
  if (p->memory.chunks) arena_free(&p->memory);
}
