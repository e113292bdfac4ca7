#include "run/scopes/scope.h"

#include "run/steps/suspension.h"

struct cx_scope {
  awaitable awaitable;
  atomic_bool closed;
  stop_node stop;
  _Atomic(cx_scheduler *) pool; /* counted; the first spawn on a pool sets it */
  atomic_size_t refs;           /* the handle, each join sender, and one while there is work */

  _Alignas(CACHE_LINE) atomic_size_t running;

  _Alignas(CACHE_LINE) mutex lock; /* guards the rest */
  list_link *joiners;
  failure *first_failure;
  futex_word times_emptied;
};

static cx_scope *scope_of(awaitable *self) { return CONTAINER_OF(self, cx_scope, awaitable); }

static void unref_scope(awaitable *self) {
  cx_scope *scope = scope_of(self);
  if (atomic_fetch_sub_explicit(&scope->refs, 1, memory_order_acq_rel) != 1) return;
  failure_unref(scope->first_failure);
  cx_scheduler_close(atomic_load(&scope->pool));
  heap_free(scope);
}

/* Under the lock. */
static waiter *release_joiners(cx_scope *scope) {
  waiter *joiners = waiters_take(&scope->joiners);
  if (!joiners || !scope->first_failure) return joiners;
  for (const waiter *w = joiners; w; w = waiter_after(w))
    fiber_fail(w->suspension.fiber, failure_ref(scope->first_failure));
  failure_unref(scope->first_failure);
  scope->first_failure = NULL;
  return joiners;
}

void scope_note_failure(cx_scope *scope, failure *cause) {
  mutex_lock(&scope->lock);
  if (!scope->first_failure) scope->first_failure = failure_ref(cause);
  mutex_unlock(&scope->lock);
}

stop_node *scope_stop(cx_scope *scope) { return &scope->stop; }

bool scope_keep_pool(cx_scope *scope, cx_scheduler *s) {
  cx_scheduler *kept = atomic_load(&scope->pool);
  if (!kept && atomic_compare_exchange_strong(&scope->pool, &kept, s)) kept = scheduler_ref(s);
  return kept == s;
}

void scope_leave(cx_scope *scope, size_t count) {
  if (atomic_fetch_sub(&scope->running, count) != count) return;
  mutex_lock(&scope->lock);
  waiter *joiners = atomic_load(&scope->running) == 0 ? release_joiners(scope) : NULL;
  word_advance(&scope->times_emptied);
  mutex_unlock(&scope->lock);
  unref_scope(&scope->awaitable);
  waiters_complete_later(joiners);
}

/* Counted before the look at `closed`, so that whoever closes and then finds the scope empty is right. */
stop_node *scope_enter(cx_scope *scope) {
  if (atomic_fetch_add(&scope->running, 1) == 0) atomic_fetch_add(&scope->refs, 1);
  if (!atomic_load(&scope->closed)) return &scope->stop;
  scope_leave(scope, 1);
  start_due_fibers();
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
  list_add(&scope->joiners, &w->link);
  waiter *joiners = atomic_load(&scope->running) == 0 ? release_joiners(scope) : NULL;
  mutex_unlock(&scope->lock);
  waiters_complete_later(joiners);
  return NULL;
}

static void cancel_join(awaitable *self, waiter *w) {
  cx_scope *scope = scope_of(self);
  mutex_lock(&scope->lock);
  const bool listed = w->link.previous != NULL;
  if (listed) list_remove(&w->link);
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
    for (uint32_t seen; seen = word_read(&scope->times_emptied), atomic_load(&scope->running) > 0;)
      waiting_until_changed(&w, NULL, NULL, &scope->times_emptied, seen);
    waiting_end(&w);
  }
  unref_scope(&scope->awaitable);
}
