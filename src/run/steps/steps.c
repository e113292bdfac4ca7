/* The interpreter, and the steps that need no state. */
#include "run/steps/steps.h"

#include "run/polled/order.h"

static fiber *run_source(fiber *f, step *s) {
  if (!has_values(f)) return go_to(f, s + 1);
  const cx_sender *sender = s->sender;
  if (s->kind == STEP_JUST_ERROR) {
    fiber_fail(f, failure_ref(s->state));
  } else if (s->kind == STEP_JUST_STOPPED) {
    fiber_stop(f);
  } else if (s->kind == STEP_FORWARD) {
    f->sent = true;
  } else {
    value_buffer *out = fiber_spare(f);
    cx_status status = CX_OK;
    if (s->kind == STEP_ITERATION) status = buffer_put(out, ROUND_TYPE, f->round);
    else if (sender->sends.count > 0) status = buffer_put(out, sender->type, sender_data(sender));
    if (fiber_check_kept(f, s, status)) fiber_send(f, buffer_list(out));
  }
  return go_to(f, s + 1);
}

/* A move to a device, or one behind device work, stays on this thread: the next host step changes threads if it must.
 * A move to a loop or an executor always queues, as its users expect. */
static fiber *run_move(runner *r, fiber *f, step *s) {
  cx_scheduler *to = s->scheduler;
  const bool arrived = f->resumed;
  const bool moves = has_values(f) || (s->flags & STEP_ALL_CHANNELS);
  if (moves && !arrived && !scheduler_is_device(to) && f->pending.count == 0 &&
      (to->backend->post || !runner_is_on(r, to))) {
    f->resumed = true;
    if (!change_thread(r, &f, to) && !f) return NULL;
  }
  f->resumed = false;
  if (stop_requested(f->stop)) fiber_stop(f);
  return go_to(f, s + 1);
}

static fiber *run_body(runner *r, fiber *f, step *s) { return enter(r, &f, s, s + s->jump) ? go_to(f, s + 1) : f; }

static bool continues_chain(const step *s) {
  return s[1].kind == STEP_THEN && s[1].scheduler == s->scheduler && s[1].sender->channel == CHANNEL_VALUE;
}

/* Consecutive functions on one scheduler run in this loop, which checks the thread and sets up the call only once. */
static fiber *run_then(runner *r, fiber *f, step *s) {
  if (!reach_function(r, &f, s)) return f;
  cx_call call = call_for(f, s, fiber_spare(f));
  for (const bool handles_values = has_values(f);; ++s) {
    const cx_status status = s->sender->then(&call, s->sender->user);
    if (status != CX_OK || call.failure || !handles_values) {
      fiber_conclude(f, s, &call, status);
      break;
    }
    call.in = buffer_list(call.out);
    if (!continues_chain(s)) {
      fiber_send(f, call.in);
      break;
    }
    call.out = &f->buffers[call.out == f->buffers];
    buffer_clear(call.out);
  }
  return go_to(f, s + 1);
}

static fiber *run_foreign(runner *r, fiber *f, step *s) {
  if (!reach_with_values(r, &f, s)) return f;
  cx_call call = {.scheduler = s->policy, .environment = s->environment, .stop = f->stop};
  fiber_conclude(f, s, &call, s->sender->then(&call, s->sender->user));
  return go_to(f, s + 1);
}

void run_steps(runner *r, fiber *f) {
  while (f) {
    step *s = f->at;
    if (__builtin_expect(s->flags & STEP_HAS_LANES, false)) order_note_step(f, s);
    switch ((step_kind)s->kind) {
    case STEP_FORWARD:
    case STEP_JUST:
    case STEP_JUST_ERROR:
    case STEP_JUST_STOPPED:
    case STEP_ITERATION: f = run_source(f, s); break;
    case STEP_AWAIT: f = run_await(r, f, s); break;
    case STEP_MOVE: f = run_move(r, f, s); break;
    case STEP_BODY: f = run_body(r, f, s); break;
    case STEP_THEN: f = run_then(r, f, s); break;
    case STEP_LET: f = run_let(r, f, s); break;
    case STEP_BULK: f = run_bulk(r, f, s); break;
    case STEP_ASYNC: f = run_async(r, f, s); break;
    case STEP_POLLED: f = run_polled(r, f, s); break;
    case STEP_FOREIGN: f = run_foreign(r, f, s); break;
    case STEP_DELAY: f = run_delay(r, f, s); break;
    case STEP_INTO: f = run_into(r, f, s); break;
    case STEP_COPY: f = run_copy(r, f, s); break;
    case STEP_SEGMENT: f = run_segment(r, f, s); break;
    case STEP_FORK: f = run_fork(r, f, s); break;
    case STEP_BRANCH_END: f = run_branch_end(r, f, s); break;
    case STEP_DAG_GATE: f = run_dag_gate(r, f, s); break;
    case STEP_LOOP: f = run_loop(r, f, s); break;
    case STEP_LOOP_TEST: f = run_loop_test(r, f, s); break;
    case STEP_LOOP_END: f = run_loop_end(r, f, s); break;
    case STEP_IF: f = run_if(r, f, s); break;
    case STEP_ELSE: f = go_to(f, s + s->jump + s[s->jump].jump); break;
    case STEP_FINALLY: f = run_finally(r, f, s); break;
    case STEP_FINALLY_END: f = run_finally_end(r, f, s); break;
    case STEP_STOPPABLE: f = run_stoppable(r, f, s); break;
    case STEP_STOPPABLE_END: f = run_stoppable_end(r, f, s); break;
    case STEP_REGION: f = run_region(r, f, s); break;
    case STEP_REGION_END: f = run_region_end(r, f, s); break;
    case STEP_END: f = run_end(r, f, s); break;
    case STEP_KERNEL: /* reached only by an error or a stop that has jumped into a segment */
    case STEP_JOIN:
    case STEP_IF_END: f = go_to(f, s + 1); break;
    }
  }
}
