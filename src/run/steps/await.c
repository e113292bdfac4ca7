/* The step that consumes a split, a future or a scope's join. */
#include "run/steps/suspension.h"

void *waiter_create(frame *owner, step *s) {
  waiter *w = arena_alloc(&owner->plan.memory, sizeof *w);
  if (w) *w = (waiter){.awaited = s->sender->awaited, .step = s};
  return w;
}

void waiter_return_loan(void *state) {
  waiter *w = state;
  if (!w->has_loan) return;
  w->has_loan = false;
  w->awaited->kind->return_loan(w->awaited);
}

waiter *waiters_take(list_link **list) {
  list_link *oldest = NULL;
  for (list_link *link; (link = list_take(list)); oldest = link) link->next = oldest;
  return waiter_of(oldest);
}

void waiter_complete(waiter *w) {
  fiber *f = suspension_pass(&w->suspension);
  if (f) fiber_start(f);
}

void waiters_complete_later(waiter *first) {
  for (waiter *next; first; first = next) {
    next = waiter_after(first);
    fiber *f = suspension_pass(&first->suspension);
    if (f) fiber_start_later(f);
  }
}

static void cancel_waiter(void *user) {
  waiter *w = user;
  w->awaited->kind->cancel(w->awaited, w);
}

fiber *run_await(runner *r, fiber *f, step *s) {
  waiter *w = s->state;
  if (f->resumed) return suspension_end(&w->suspension, s);
  if (has_values(f) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  if (stop_requested(f->stop)) fiber_stop(f);
  if (!has_values(f)) return go_to(f, s + 1);
  waiter_return_loan(w);
  w->leaving = false;
  stop_node *stop = f->stop;
  suspension_begin(&w->suspension, f);
  fiber *work = w->awaited->kind->subscribe(w->awaited, w);
  stop_listen(&w->suspension.listener, stop, cancel_waiter, w);
  if (work) {
    atomic_store(&CONTAINER_OF(work, root, fiber)->start, root_start(f));
    fiber_start(work);
  }
  return suspension_pass(&w->suspension);
}
