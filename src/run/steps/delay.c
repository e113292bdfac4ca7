/* cx_delay. */
#include "run/steps/suspension.h"
#include "run/timer.h"

typedef struct delay_state {
  timer timer;
  suspension suspension;
  pool *follow_up;
  bool cancelled;
} delay_state;

static void expire(timer *t) {
  delay_state *state = CONTAINER_OF(t, delay_state, timer);
  pool *follow_up = state->follow_up;
  fiber *f = suspension_pass(&state->suspension);
  if (f) fiber_post(f, follow_up);
}

static void cancel(void *user) {
  delay_state *state = user;
  if (!timer_cancel(&state->timer)) return;
  state->cancelled = true;
  expire(&state->timer);
}

void *delay_state_create(frame *owner, step *s) {
  delay_state *state = arena_alloc(&owner->plan.memory, sizeof *state);
  if (!state || !timer_reserve(&state->timer)) return NULL;
  state->timer.expire = expire;
  state->follow_up = s->scheduler->pool ? s->scheduler->pool : timer_pool(&state->timer);
  return state;
}

void delay_state_free(void *state) { timer_release(&((delay_state *)state)->timer); }

fiber *run_delay(runner *r, fiber *f, step *s) {
  delay_state *state = s->state;
  if (f->resumed) {
    if (state->cancelled) fiber_stop(f);
    return suspension_end(&state->suspension, s);
  }
  if (has_values(f) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  if (stop_requested(f->stop)) fiber_stop(f);
  if (!has_values(f) || s->sender->count == 0) return go_to(f, s + 1);
  state->cancelled = false;
  suspension_begin(&state->suspension, f);
  timer_arm(&state->timer, s->sender->count);
  stop_listen(&state->suspension.listener, f->stop, cancel, state);
  return suspension_pass(&state->suspension);
}
