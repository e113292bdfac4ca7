/* cx_async, cx_complete and cx_on_stop. */
#include "run/steps/suspension.h"

typedef struct async_state {
  cx_call call;
  suspension suspension;
  cx_status status;
  atomic_bool completed;
} async_state;

void *async_state_create(frame *owner, step *s) {
  (void)s;
  return arena_alloc(&owner->plan.memory, sizeof(async_state));
}

fiber *run_async(runner *r, fiber *f, step *s) {
  async_state *state = s->state;
  if (f->resumed) {
    fiber_conclude(f, s, &state->call, state->status);
    f->resumed = false;
    return go_to(f, s + 1);
  }
  if (!reach_with_values(r, &f, s)) return f;
  state->call = call_for(f, s, fiber_spare(f));
  state->call.is_async = true;
  atomic_init(&state->completed, false);
  suspension_begin(&state->suspension, f);
  s->sender->async(&state->call, s->sender->user);
  return suspension_pass(&state->suspension);
}

static async_state *async_state_of(cx_call *call, const char *function) {
  if (call && call->is_async) return CONTAINER_OF(call, async_state, call);
  if (call) call_refuse(call, CX_ERR_INVALID, function);
  return NULL;
}

void cx_complete(cx_call *call, cx_status status) {
  async_state *state = async_state_of(call, "cx_complete works only in cx_async; return the status");
  if (!state || atomic_exchange(&state->completed, true)) return;
  stop_listener_close(&state->suspension.listener);
  state->status = status;
  fiber *f = suspension_pass(&state->suspension);
  if (f) fiber_start(f);
}

void cx_on_stop(cx_call *call, void (*fn)(void *), void *user) {
  async_state *state = async_state_of(call, "cx_on_stop works only in cx_async; poll cx_stop_requested");
  if (state && fn) stop_listen(&state->suspension.listener, call->stop, fn, user);
}
