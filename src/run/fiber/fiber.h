/* A fiber is one line of control through the steps: an operation's own, or a branch of a fork.
 * One thread runs it at a time. It holds no stack while it waits, so it moves between
 * threads as a task. Its channel says whether it carries values, an error or a stop; steps that do not handle that
 * channel are skipped. */
#ifndef CEXEC_RUN_FIBER_FIBER_H
#define CEXEC_RUN_FIBER_FIBER_H

#include "backend/shuffle/check/past.h"
#include "run/fiber/pending.h"

/* A connected pipeline: an operation's, or one that a cx_let returned. */
typedef struct frame {
  plan plan;
  struct frame *parent;
  step *caller;               /* the cx_let in `parent` */
  cx_scheduler *scheduler;    /* a reference, if a tail call has released the sender that held one; else NULL */
  struct frame *next_to_free; /* frame_destroy's work list, which saves it from recursing */
  atomic_bool keeps_children; /* a cx_let holds a frame whose device work may be running; any branch sets it */
  uint32_t bytes;             /* of the block that holds the frame and the start of its arena */
} frame;

typedef struct fiber {
  task task; /* `task.owner` is the root that this fiber belongs to */
  step *at;
  frame *frame;
  uint8_t channel;
  bool sent;              /* it has replaced its values since its branch began */
  bool resumed;           /* the step at `at` has done its first half */
  bool was_refused;       /* an executor refused it, so the error is handled where it is */
  bool in_race;           /* it is inside a cx_when_any */
  bool in_cleanup;        /* it is inside the cleanup of a cx_finally, which runs even if an executor refuses it */
  _Atomic lane_set lanes; /* see order.h. A branch and its own branches clear bits; later branches read them */
  value_list values;      /* in one of `buffers`, or borrowed from something that outlives the current step's parent */
  failure *failure;
  stop_node *stop;
  const int64_t *round;    /* of the innermost loop that the host runs, for cx_iteration */
  cx_scheduler *posted_to; /* the `loop` scheduler or executor that it was last queued on; NULL for a pool */
  struct fork_state *fork; /* the fork that it is a branch of; NULL in a root */
  pending_set pending;
  past *past;              /* for check=on; NULL outside all forks, and if no such scheduler was opened */
  value_buffer buffers[2]; /* a step reads one and writes the other */
} fiber;

typedef struct runner runner;

/* The fiber of an operation, of spawned work, or of a split's body. */
typedef struct root {
  fiber fiber;
  const struct root_kind *kind;
  _Atomic uint64_t start; /* 0 until any of its fibers asks root_start */
  bool is_recording;      /* this start adds its segments to the graph that the caller's stream is capturing */
} root;

typedef struct root_kind {
  /* The fiber has ended. Returns it if it is to run again, else NULL. */
  fiber *(*finish)(root *self, runner *r);
  /* Whether `finish` must run on the last scheduler. May be NULL. */
  bool (*needs_scheduler)(const root *self);
  bool hands_over_device_work; /* `finish` is called while segments may still be running */
} root_kind;

void fiber_init(fiber *f);

static inline void fiber_free(fiber *f) {
  if (f->failure) failure_unref(f->failure);
  pending_free(&f->pending);
  if (f->past) past_drop(&f->past);
  buffer_free(&f->buffers[0]);
  buffer_free(&f->buffers[1]);
}

/* Makes the root ready to run `top` from its first step. */
void root_rewind(root *r, frame *top, stop_node *stop);

/* A number for this run of the root of `f`, which no other run has. A split's body takes its first consumer's. */
uint64_t root_start(const fiber *f);

/* The buffer that does not hold the current values, emptied. */
static inline value_buffer *fiber_spare(fiber *f) {
  value_buffer *spare = &f->buffers[f->values.items == f->buffers[0].items];
  buffer_clear(spare);
  return spare;
}

static inline bool fiber_owns_values(const fiber *f) {
  return f->values.count == 0 || f->values.items == f->buffers[0].items || f->values.items == f->buffers[1].items;
}

static inline void fiber_send(fiber *f, value_list values) {
  f->values = values;
  f->sent = true;
}

/* Takes `cause`. An earlier error is kept. */
void fiber_fail(fiber *f, failure *cause);

/* The same with `error`, whose message gets `name` in front. */
void fiber_fail_step(fiber *f, const char *name, cx_error *error);

/* Fails `s` because a value_buffer has refused its values with `status`. */
void fiber_fail_to_keep(fiber *f, const step *s, cx_status status);

/* Fails the step if a value could not be kept, and returns whether it could. */
static inline bool fiber_check_kept(fiber *f, const step *s, cx_status status) {
  if (status != CX_OK) fiber_fail_to_keep(f, s, status);
  return status == CX_OK;
}

/* Turns values into a stop; an error stays. */
void fiber_stop(fiber *f);

/* Back to the value channel, with no values. */
void fiber_recover(fiber *f);

/* Ends a host function's step, given what it returned. */
void fiber_conclude(fiber *f, const step *s, cx_call *call, cx_status status);

/* Copies the values into the fiber, so that they outlive their frame. No device work may be pending. */
void fiber_own_values(fiber *f, const step *s);

/* Takes over the device work of `from`, or if there is no memory for that, waits for it. */
void fiber_inherit_pending(fiber *f, const pending_set *from);

/* Takes `work`. Returns NULL on failure; `err` is not NULL. */
frame *frame_create(cx_sender *work, const plan_context *context, cx_error *err);
void frame_destroy(frame *top);

/* The operation has completed: lets go of the splits and frames that its device work was using. */
void frame_release_device_work(frame *top);

#endif
