/* One function for each kind of step. Each returns the fiber that this thread goes on with: its own, a branch or a
 * parent. NULL means that the fiber has ended, is suspended, or was handed to another thread. A step that had to change
 * threads is called again from its start, so it does its waiting before it has any effect. */
#ifndef CEXEC_RUN_STEPS_STEPS_H
#define CEXEC_RUN_STEPS_STEPS_H

#include "run/fiber/runner.h"

typedef fiber *step_fn(runner *r, fiber *f, step *s);

step_fn run_let, run_end;
step_fn run_bulk, run_into, run_copy, run_segment;
step_fn run_async, run_polled, run_delay, run_await;
step_fn run_region, run_region_end;
step_fn run_fork, run_branch_end, run_dag_gate;
step_fn run_loop, run_loop_test, run_loop_end, run_if, run_finally, run_finally_end, run_stoppable, run_stoppable_end;

/* The interpreter: runs steps until one returns NULL. */
void run_steps(runner *r, fiber *f);

/* The fiber that forked `f`, or NULL. */
const fiber *fiber_parent(const fiber *f);

fiber *fork_branch(struct fork_state *fork, size_t number);
struct fork_order *fork_order_of(const struct fork_state *fork);
size_t branch_number(const fiber *f);

/* For the root of a split's body or of a future: whether `holds` for a fiber that waits for it. False for others. */
bool any_consumer(root *r, bool (*holds)(const fiber *consumer, const void *user), const void *user);
bool is_split(const root *r);

/* The lanes of a connected split's body; none for other awaitables. */
lane_set split_lanes(awaitable *self);

static inline fiber *go_to(fiber *f, step *s) {
  f->at = s;
  return f;
}

static inline bool has_values(const fiber *f) { return f->channel == CHANNEL_VALUE; }

/* For a step that opens others. False if they are skipped or must wait; the step then returns `*f`. */
static inline bool enter(runner *r, fiber **f, step *s, step *after) {
  if (has_values(*f)) return !(s->flags & STEP_HIDES_HANDLER) || await_device(r, f, WAIT_BEFORE_STEP);
  go_to(*f, after);
  return false;
}

/* For cx_then, cx_let_value and their kin. False if the function is not to be called now; the step then returns `*f`.
 * An error handler waits for the device on every channel, since that is how it learns of a fault. */
__attribute__((always_inline)) static inline bool reach_function(runner *r, fiber **f, step *s) {
  const channel handled = s->sender->channel;
  if (handled == CHANNEL_ERROR && !await_device(r, f, WAIT_BEFORE_STEP)) return false;
  if ((*f)->channel == handled) return reach_host(r, f, s);
  go_to(*f, s + 1);
  return false;
}

/* For other host steps. */
static inline bool reach_with_values(runner *r, fiber **f, step *s) {
  if (has_values(*f)) return reach_host(r, f, s);
  go_to(*f, s + 1);
  return false;
}

static inline cx_call call_for(const fiber *f, const step *s, value_buffer *out) {
  return (cx_call){.in = f->values,
                   .out = out,
                   .scheduler = s->policy,
                   .environment = s->environment,
                   .stop = f->stop,
                   .handled = f->failure};
}

/* The state that some steps keep between their start and their end, made at connect. Each `create` returns NULL
 * without memory, and each `free` takes what its `create` returned. */
void *fork_state_create(frame *owner, step *s);
void fork_state_free(void *state);
void *saved_state_create(frame *owner, step *s); /* loops and cx_finally */
void saved_state_free(void *state);
void *stop_scope_create(frame *owner, step *s);
void *bulk_state_create(frame *owner);
void *async_state_create(frame *owner, step *s);
void *polled_state_create(frame *owner, step *s);
void *delay_state_create(frame *owner, step *s);
void delay_state_free(void *state);
void *region_state_create(frame *owner, step *s);
void region_state_free(void *state);
void *waiter_create(frame *owner, step *s);
void waiter_return_loan(void *state);

#endif
