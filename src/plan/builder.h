/* The passes of plan_build, and what they share. */
#ifndef CEXEC_PLAN_BUILDER_H
#define CEXEC_PLAN_BUILDER_H

#include "plan/plan.h"

/* Whether the steps since the start of a branch have replaced its values. */
typedef enum sending { PASSES, SENDS, MAY_SEND } sending;

/* The members that start as zeros come last. Among the others, GCC clears them with a slow string instruction. */
typedef struct builder {
  plan *plan;
  const plan_context *context;
  cx_error *err;

  /* At the step being planned: */
  cx_scheduler *scheduler;
  const shape *values;
  const char *label;
  const environment *environment;
  unsigned depth;
  unsigned loops;
  struct open_region *region; /* the innermost that has been pushed */
  sending sending;

  cx_status status;   /* after the first failure, nothing more is planned */
  uint8_t tracing;    /* TRACE_ bits */
  uint8_t plain_then; /* SENDER_THEN, unless those are traced: so that their short cut needs no second test */
  bool has_segments;
  bool kernel_reads_host;    /* a device kernel may touch ordinary host memory */
  size_t capacity, promised; /* steps that the array can hold, and that the senders so far may need */

  unsigned entered_by_failures; /* steps so far that an error or a stop would enter */
  unsigned error_handlers;
} builder;

/* ---- The passes, in order ---- */

void flatten(builder *b, const cx_sender *work);
void cut_segments(builder *b);

/* ---- What flatten checks on its way ---- */

/* Checks the kernel's pointers and incoming values, and returns the shape that it sends, if it sends. */
const shape *check_kernel(builder *b, const cx_sender *s);
void check_incoming(builder *b, const cx_sender *s, size_t k, cx_type_ wanted);

/* Checks that the last value is a bool, and returns the others. */
const shape *take_condition(builder *b, const cx_sender *s);

/* Pair up cx_push_region and cx_pop_region. `opener` is the STEP_REGION, or -1. */
void check_push(builder *b, const cx_sender *s, int32_t opener);
int32_t check_pop(builder *b, const cx_sender *s);
void check_all_popped(builder *b);

/* ---- For all passes ---- */

/* These record the first failure. builder_blame adds the sender's name to the message in `b->err`. */
void builder_blame(builder *b, const cx_sender *s, cx_status status);

static inline void *builder_alloc(builder *b, size_t bytes) {
  void *p = b->status == CX_OK ? arena_alloc(&b->plan->memory, bytes) : NULL;
  if (!p && b->status == CX_OK) b->status = error_no_memory(b->err);
  return p;
}

shape *builder_shape(builder *b, size_t count, cx_type_ **types);

/* Keeps `s` as long as the plan. Takes it also on failure. */
bool builder_hold(builder *b, cx_sender *s);

bool same_shape(const shape *a, const shape *b);

#endif
