/* Scopes and cx_spawn. */
#include "run/scope.h"

#include "run/suspension.h"

struct cx_scope {
  awaitable awaitable;
  atomic_bool closed;
  stop_node stop;
  atomic_size_t refs; /* the handle, each join sender, and one while there is work */

  _Alignas(CACHE_LINE) atomic_size_t running;

  _Alignas(CACHE_LINE) mutex lock; /* guards the rest */
  waiter *joiners;
  failure *first_failure;
  futex_word emptyings;
};

static cx_scope *scope_of(awaitable *self) { return CONTAINER_OF(self, cx_scope, awaitable); }

static void unref_scope(awaitable *self) {
  cx_scope *scope = scope_of(self);
  if (atomic_fetch_sub_explicit(&scope->refs, 1, memory_order_acq_rel) != 1) return;
  failure_unref(scope->first_failure);
  heap_free(scope);
}

/* Under the lock. */
static waiter *release_joiners(cx_scope *scope) {
  waiter *joiners = waiters_take(&scope->joiners);
  if (!joiners || !scope->first_failure) return joiners;
  for (const waiter *w = joiners; w; w = w->next) fiber_fail(w->suspension.fiber, failure_ref(scope->first_failure));
  failure_unref(scope->first_failure);
  scope->first_failure = NULL;
  return joiners;
}

void scope_leave(cx_scope *scope, failure *cause, bool in_runner) {
  if (cause) {
    mutex_lock(&scope->lock);
    if (!scope->first_failure) scope->first_failure = failure_ref(cause);
    mutex_unlock(&scope->lock);
    failure_unref(cause);
  }
  if (atomic_fetch_sub(&scope->running, 1) != 1) return;
  mutex_lock(&scope->lock);
  waiter *joiners = atomic_load(&scope->running) == 0 ? release_joiners(scope) : NULL;
  word_advance(&scope->emptyings);
  mutex_unlock(&scope->lock);
  unref_scope(&scope->awaitable);
  if (in_runner) waiters_complete_later(joiners);
  for (waiter *next; !in_runner && joiners; joiners = next) {
    next = joiners->next;
    waiter_complete(joiners);
  }
}

/* Counted before the look at `closed`, so that whoever closes and then finds the scope empty is right. */
stop_node *scope_enter(cx_scope *scope) {
  if (atomic_fetch_add(&scope->running, 1) == 0) atomic_fetch_add(&scope->refs, 1);
  if (!atomic_load(&scope->closed)) return &scope->stop;
  scope_leave(scope, NULL, false);
  return NULL;
}

static cx_status connect_join(awaitable *self, consumer_link *link, cx_error *err) {
  (void)self;
  (void)err;
  link->passes = true;
  return CX_OK;
}

static fiber *subscribe_join(awaitable *self, waiter *w) {
  cx_scope *scope = scope_of(self);
  mutex_lock(&scope->lock);
  waiter_add(&scope->joiners, w);
  waiter *joiners = atomic_load(&scope->running) == 0 ? release_joiners(scope) : NULL;
  mutex_unlock(&scope->lock);
  waiters_complete_later(joiners);
  return NULL;
}

static void cancel_join(awaitable *self, waiter *w) {
  cx_scope *scope = scope_of(self);
  mutex_lock(&scope->lock);
  const bool listed = w->previous != NULL;
  if (listed) waiter_remove(w);
  mutex_unlock(&scope->lock);
  if (!listed) return;
  fiber_stop(w->suspension.fiber);
  waiter_complete(w);
}

static const awaitable_kind join_kind = {.name = "cx_scope_join",
                                         .connect = connect_join,
                                         .release = unref_scope,
                                         .subscribe = subscribe_join,
                                         .cancel = cancel_join};

cx_scope *cx_scope_create(void) {
  cx_scope *scope = heap_alloc_aligned(sizeof *scope);
  if (!scope) return NULL;
  *scope = (cx_scope){.awaitable = {&join_kind}, .refs = 1};
  stop_enter(&scope->stop, NULL, NULL);
  return scope;
}

cx_sender *cx_scope_join(cx_scope *scope) {
  if (!scope) return sender_broken(NULL, CX_ERR_INVALID, "cx_scope_join: the scope is NULL");
  cx_sender *join = sender_await(&scope->awaitable, 0);
  if (join->kind == SENDER_AWAIT) atomic_fetch_add(&scope->refs, 1);
  return join;
}

void cx_scope_close(cx_scope *scope) {
  if (scope) atomic_store(&scope->closed, true);
}

/* A joiner that sees the work stop may destroy the scope before this returns. */
void cx_scope_request_stop(cx_scope *scope) {
  if (!scope) return;
  atomic_fetch_add(&scope->refs, 1);
  stop_request(&scope->stop);
  unref_scope(&scope->awaitable);
}

void cx_scope_destroy(cx_scope *scope) {
  if (!scope) return;
  cx_scope_close(scope);
  if (atomic_load(&scope->running) > 0) {
    stop_request(&scope->stop);
    waiting w = waiting_begin();
    for (uint32_t seen; seen = word_read(&scope->emptyings), atomic_load(&scope->running) > 0;)
      waiting_until_changed(&w, NULL, NULL, &scope->emptyings, seen);
    waiting_end(&w);
  }
  unref_scope(&scope->awaitable);
}

typedef struct spawned {
  root root;
  cx_scope *scope;
} spawned;

/* What the work owns is released before a join can complete. */
static fiber *finish_spawned(root *self, runner *r) {
  spawned *work = CONTAINER_OF(self, spawned, root);
  cx_scope *scope = work->scope;
  failure *cause = failure_ref(self->fiber.failure);
  r->owner = NULL;
  frame_destroy(self->fiber.frame);
  fiber_free(&self->fiber);
  block_free(work, sizeof *work);
  scope_leave(scope, cause, true);
  return NULL;
}

static const root_kind spawned_kind = {.finish = finish_spawned};

cx_status cx_spawn(cx_scope *scope, cx_sender *work, cx_error *err) {
  static const plan_context context = {
      .scheduler = &unnamed_scheduler, .incoming = &no_values, .runs_once = true, .drops_values = true};
  stop_node *stop = scope ? scope_enter(scope) : NULL;
  if (!stop) {
    cx_unref(work);
    return scope ? error_set(err, CX_STOPPED, "cx_spawn: the scope is closed")
                 : error_set(err, CX_ERR_INVALID, "cx_spawn: the scope is NULL");
  }
  cx_error flaw;
  frame *top = frame_create(work, &context, &flaw);
  spawned *s = top ? block_alloc(sizeof *s) : NULL;
  if (!s) {
    if (top) frame_destroy(top);
    scope_leave(scope, NULL, false);
    return top ? error_no_memory(err) : error_copy(err, &flaw);
  }
  s->scope = scope;
  s->root.kind = &spawned_kind;
  fiber_init(&s->root.fiber);
  root_rewind(&s->root, top, stop);
  fiber_start(&s->root.fiber);
  return CX_OK;
}
