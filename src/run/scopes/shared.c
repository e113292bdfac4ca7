/* cx_split and cx_spawn_future: work that runs once, for any number of consumers.
 *
 * A split's body may complete while its device work still runs. Its consumers then queue behind that work and read its
 * slots, so each takes a loan of its frame. When the last loan is back, the result moves to the host. */
#include "backend/shuffle/check/check.h"
#include "run/scopes/scope.h"
#include "run/steps/suspension.h"

typedef enum shared_state { NOT_STARTED, RUNNING, COMPLETE } shared_state;

typedef struct shared {
  awaitable awaitable;
  atomic_size_t refs; /* its sender, and the body while it runs */
  root root;          /* once it is complete, the fiber holds the result, under the lock */
  stop_node stop;
  cx_scope *scope; /* of a future; NULL for a split */

  mutex connect_lock; /* guards this group; held while the body's cx_defer functions run */
  cx_sender *unconnected;
  failure *flaw;                      /* why the body could not be connected; every consumer gets it */
  cx_scheduler *entered_on, *ends_on; /* counted */
  bool adopts_scheduler;              /* the body names no scheduler, so it takes that of its consumers */
  bool on_device;
  lane_set lanes;
  shape *sends;
  environment *environment; /* a copy of the first consumer's, since the body may outlive that */

  mutex lock; /* guards the rest */
  shared_state state;
  frame *frame;
  list_link *consumers;
  size_t loans;
} shared;

static shared *shared_of(awaitable *self) { return CONTAINER_OF(self, shared, awaitable); }

static void unref_shared(shared *s) {
  if (atomic_fetch_sub_explicit(&s->refs, 1, memory_order_acq_rel) != 1) return;
  cx_unref(s->unconnected);
  if (s->frame) frame_destroy(s->frame);
  fiber_free(&s->root.fiber);
  failure_unref(s->flaw);
  cx_scheduler_close(s->entered_on);
  cx_scheduler_close(s->ends_on);
  heap_free(s->sends);
  heap_free(s->environment);
  heap_free(s);
}

/* The shape must outlive the frame. Without memory it is simply not known. */
static shape *copy_shape(const shape *from) {
  shape *copy = from ? heap_alloc(sizeof *copy + from->count * sizeof(cx_type_)) : NULL;
  if (!copy) return NULL;
  *copy = (shape){from->count, (const cx_type_ *)(copy + 1)};
  if (from->count > 0) memcpy(copy + 1, from->types, from->count * sizeof(cx_type_));
  return copy;
}

static cx_status connect_body(shared *s, const consumer_link *first, cx_error *err) {
  if (!environment_copy(first->environment, &s->environment)) return error_no_memory(err);
  cx_sender *body = s->unconnected;
  s->unconnected = NULL;
  s->adopts_scheduler = !s->scope && !(body->flags & SENDER_NAMES_SCHEDULER);
  s->entered_on = scheduler_ref(body->flags & SENDER_ENDS_MOVED ? &unnamed_scheduler : first->scheduler);
  const plan_context context = {.scheduler = s->entered_on,
                                .incoming = &no_values,
                                .environment = s->environment,
                                .depth = first->depth,
                                .in_fork = true,
                                .runs_once = true};
  frame *top = frame_create(body, &context, err);
  if (!top) {
    s->flaw = failure_from(err);
    return err->code;
  }
  s->ends_on = scheduler_ref(top->plan.steps[top->plan.count - 1].policy);
  s->sends = copy_shape(top->plan.outgoing);
  s->on_device = !s->scope && top->plan.has_device_work;
  s->lanes = top->plan.steps->lanes;
  root_rewind(&s->root, top, &s->stop);
  mutex_lock(&s->lock);
  s->frame = top;
  mutex_unlock(&s->lock);
  return CX_OK;
}

static cx_status connect_consumer(awaitable *self, consumer_link *link, cx_error *err) {
  shared *s = shared_of(self);
  mutex_lock(&s->connect_lock);
  cx_status status = s->flaw ? error_copy(err, &s->flaw->error) : CX_OK;
  if (s->unconnected) status = connect_body(s, link, err);
  mutex_unlock(&s->connect_lock);
  if (status != CX_OK) return status;
  if (s->adopts_scheduler && link->scheduler != s->entered_on)
    return error_set(
        err, CX_ERR_INVALID,
        "cx_split: its body names no scheduler, and its consumers are on different ones (%s and %s); put the "
        "body in cx_starts_on",
        s->entered_on->name, link->scheduler->name);
  if (scheduler_is_inherited(s->ends_on))
    return error_set(err, CX_ERR_UNAVAILABLE, "%s: %s was opened before fork", self->kind->name, s->ends_on->name);
  if (link->scheduler == &unnamed_scheduler) link->scheduler = s->ends_on;
  link->shape = s->sends;
  link->on_device = s->on_device;
  return CX_OK;
}

static cx_sender *peek_body(awaitable *self) {
  shared *s = shared_of(self);
  mutex_lock(&s->connect_lock);
  mutex_lock(&s->lock);
  cx_sender *body = cx_ref(s->frame ? s->frame->plan.root : s->unconnected);
  mutex_unlock(&s->lock);
  mutex_unlock(&s->connect_lock);
  return body;
}

static void show_plan(awaitable *self, plan_visitor *see, void *user) {
  shared *s = shared_of(self);
  mutex_lock(&s->lock);
  see(s->state == NOT_STARTED ? &s->frame->plan : NULL, user);
  mutex_unlock(&s->lock);
}

/* Under the lock. */
static void deliver(shared *s, waiter *w) {
  const fiber *result = &s->root.fiber;
  fiber *f = w->suspension.fiber;
  if (w->leaving || result->channel == CHANNEL_STOPPED) {
    fiber_stop(f);
  } else if (result->failure) {
    fiber_fail(f, failure_ref(result->failure));
  } else {
    value_buffer *out = fiber_spare(f);
    if (fiber_check_kept(f, w->step, buffer_append(out, result->values))) fiber_send(f, buffer_list(out));
  }
  cx_error race;
  if (f->past && check_consumer(&f->past, result->past, &race) != CX_OK) fiber_fail(f, failure_from(&race));
  if (result->pending.count == 0) return;
  w->has_loan = true;
  ++s->loans;
  fiber_inherit_pending(f, &result->pending);
}

/* Moves the result out of the frame, whose work has finished, and returns the frame. */
static frame *detach_result(shared *s) {
  fiber *result = &s->root.fiber;
  const visit v = visit_begin();
  failure *fault = pending_await(&result->pending, &v);
  visit_end(&v);
  result->pending.count = 0;
  if (fault) fiber_fail(result, fault);
  fiber_own_values(result, result->at);
  frame *top = s->frame;
  s->frame = NULL;
  return top;
}

static void return_loan(awaitable *self) {
  shared *s = shared_of(self);
  mutex_lock(&s->lock);
  frame *top = --s->loans == 0 ? detach_result(s) : NULL;
  mutex_unlock(&s->lock);
  if (top) frame_destroy(top);
}

static fiber *finish_body(root *self, runner *r) {
  shared *s = CONTAINER_OF(self, shared, root);
  r->owner = NULL;
  stop_leave(&s->stop);
  pending_mark_borrowed(&self->fiber.pending);
  if (self->fiber.pending.count == 0) {
    mutex_lock(&s->lock);
    frame *top = detach_result(s);
    mutex_unlock(&s->lock);
    frame_destroy(top);
  }
  mutex_lock(&s->lock);
  s->state = COMPLETE;
  waiter *consumers = waiters_take(&s->consumers);
  for (waiter *w = consumers; w; w = waiter_after(w)) deliver(s, w);
  mutex_unlock(&s->lock);
  cx_scope *scope = s->scope;
  unref_shared(s);
  if (scope) scope_leave(scope, 1);
  waiters_complete_later(consumers);
  return NULL;
}

/* Device work that only a cx_let brings is not known at connect, so no consumer is ready to take it over. */
static const root_kind lending_body = {.finish = finish_body, .hands_over_device_work = true};
static const root_kind waiting_body = {.finish = finish_body};

static fiber *begin_body(shared *s) {
  s->state = RUNNING;
  s->root.kind = s->on_device ? &lending_body : &waiting_body;
  atomic_fetch_add(&s->refs, 1);
  return &s->root.fiber;
}

static fiber *subscribe(awaitable *self, waiter *w) {
  shared *s = shared_of(self);
  mutex_lock(&s->lock);
  const bool complete = s->state == COMPLETE;
  if (complete) deliver(s, w);
  else list_add(&s->consumers, &w->link);
  fiber *body = s->state == NOT_STARTED ? begin_body(s) : NULL;
  if (body) body->past = past_lend(w->suspension.fiber->past);
  mutex_unlock(&s->lock);
  if (complete) waiter_complete(w);
  return body;
}

static void stop_body(shared *s) {
  atomic_fetch_add(&s->refs, 1);
  stop_pass_on(&s->stop);
  unref_shared(s);
}

static void cancel(awaitable *self, waiter *w) {
  shared *s = shared_of(self);
  mutex_lock(&s->lock);
  const bool listed = w->link.previous != NULL;
  const bool last = listed && s->consumers == &w->link && !w->link.next;
  if (last) w->leaving = true;
  else if (listed) list_remove(&w->link);
  mutex_unlock(&s->lock);
  if (last) {
    stop_body(s);
  } else if (listed) {
    fiber_stop(w->suspension.fiber);
    waiter_complete(w);
  }
}

static void release_split(awaitable *self) { unref_shared(shared_of(self)); }

static void release_future(awaitable *self) {
  shared *s = shared_of(self);
  mutex_lock(&s->lock);
  const bool running = s->state == RUNNING;
  mutex_unlock(&s->lock);
  if (running) {
    const sender_burial paused = sender_pause_burial();
    stop_request(&s->stop);
    sender_resume_burial(paused);
  }
  unref_shared(s);
}

static const awaitable_kind split_kind = {"cx_split", connect_consumer, peek_body,   release_split,
                                          subscribe,  cancel,           return_loan, show_plan};
static const awaitable_kind future_kind = {"cx_spawn_future", connect_consumer, NULL,        release_future,
                                           subscribe,         cancel,           return_loan, NULL};

static shared *shared_of_root(const root *r) {
  return r->kind == &lending_body || r->kind == &waiting_body ? CONTAINER_OF(r, shared, root) : NULL;
}

bool is_split(const root *r) { return shared_of_root(r) && !shared_of_root(r)->scope; }

lane_set split_lanes(awaitable *self) { return self->kind == &split_kind ? shared_of(self)->lanes : 0; }

bool any_consumer(root *r, bool (*holds)(const fiber *, const void *), const void *user) {
  shared *s = shared_of_root(r);
  if (!s) return false;
  mutex_lock(&s->lock);
  const waiter *w = waiter_of(s->consumers);
  while (w && !holds(w->suspension.fiber, user)) w = waiter_after(w);
  mutex_unlock(&s->lock);
  return w != NULL;
}

/* Returns a sender that awaits a new `shared`, or one that carries the error to cx_connect. Takes `body`. */
static cx_sender *create_shared(const awaitable_kind *kind, cx_sender *body) {
  if (!body) return sender_broken(NULL, CX_ERR_INVALID, "%s: the sender is NULL", kind->name);
  shared *s = heap_alloc(sizeof *s);
  if (!s) return sender_no_memory(body);
  *s = (shared){.awaitable = {kind}, .refs = 1, .unconnected = body};
  fiber_init(&s->root.fiber);
  stop_enter(&s->stop, NULL, NULL);
  cx_sender *source = sender_await(&s->awaitable, body->flags);
  if (source->kind == SENDER_AWAIT) return source;
  heap_free(s);
  cx_sender *holding_body = sender_no_memory(body);
  cx_unref(source);
  return holding_body;
}

cx_sender *cx_split(cx_sender *body) { return create_shared(&split_kind, body); }

cx_sender *cx_spawn_future(cx_scope *scope, cx_sender *work) {
  if (!scope) return sender_broken(work, CX_ERR_INVALID, "cx_spawn_future: the scope is NULL");
  stop_node *stop = scope_enter(scope);
  if (!stop) {
    cx_unref(work);
    return cx_just_stopped();
  }
  cx_sender *future = create_shared(&future_kind, work);
  shared *s = future->kind == SENDER_AWAIT ? shared_of(future->awaited) : NULL;
  cx_error flaw;
  if (s) s->scope = scope;
  if (!s || connect_body(s, &(consumer_link){.scheduler = &unnamed_scheduler}, &flaw) != CX_OK) {
    scope_leave(scope, 1);
    start_due_fibers();
    return future;
  }
  stop_enter(&s->stop, stop, NULL);
  fiber_start(begin_body(s));
  return future;
}
