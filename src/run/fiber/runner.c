#include "run/fiber/runner.h"

#include "run/polled/polled.h"
#include "run/steps/steps.h"

enum {
  /* Starts and completions from user code run inside each other only this deep; further ones are deferred. */
  MAX_NESTED_RUNNERS = 32,
  /* How long a loop keeps its thread from other work: long beside the cost of a switch, short to a person. */
  TIME_SLICE_NS = 1000000
};

static THREAD_LOCAL runner *current_runner;
static THREAD_LOCAL int depth;
static THREAD_LOCAL fiber *deferred, *last_deferred; /* they start when the current runner ends or waits */

static fiber *fiber_of(task *t) { return t ? CONTAINER_OF(t, fiber, task) : NULL; }

static void append(fiber **first, fiber **last, fiber *f) {
  f->task.next = NULL;
  if (*first) (*last)->task.next = &f->task;
  else *first = f;
  *last = f;
}

static fiber *take_first(fiber **first) {
  fiber *f = *first;
  if (f) *first = fiber_of(f->task.next);
  return f;
}

/* At the front, so that nested forks run depth first. */
void runner_add_ready(runner *r, fiber *f) {
  if (!r->ready) r->last_ready = f;
  f->task.next = r->ready ? &r->ready->task : NULL;
  r->ready = f;
}

static void run(runner *r, fiber *f) {
  r->owner = f->task.owner;
  r->outer = current_runner;
  current_runner = r;
  for (; f; f = take_first(&r->ready)) run_steps(r, f);
  current_runner = r->outer;
}

static void run_deferred(void) {
  for (fiber *f; (f = take_first(&deferred));) run(&(runner){.executor = f->posted_to}, f);
}

static void run_nested(runner *r, fiber *f) {
  if (depth == MAX_NESTED_RUNNERS) {
    append(&deferred, &last_deferred, f);
    return;
  }
  ++depth;
  run(r, f);
  if (deferred) run_deferred();
  --depth;
}

void fiber_start(fiber *f) {
  f->posted_to = NULL;
  run_nested(&(runner){0}, f);
}

void fiber_start_later(fiber *f) {
  f->posted_to = NULL;
  append(&deferred, &last_deferred, f);
}

void start_due_fibers(void) {
  fiber *f = depth < MAX_NESTED_RUNNERS ? take_first(&deferred) : NULL;
  if (f) run_nested(&(runner){.executor = f->posted_to}, f);
}

void run_posted_fiber(task *t) {
  fiber *f = fiber_of(t);
  run_nested(&(runner){.executor = f->posted_to, .owns_thread = !f->posted_to}, f);
}

bool is_running(const root *owner) {
  const runner *r = current_runner;
  while (r && r->owner != owner) r = r->outer;
  return r != NULL;
}

waiting waiting_begin(void) {
  const waiting w = {visit_begin(), depth};
  depth = 0;
  chore_count_wait(1);
  run_deferred();
  return w;
}

void waiting_run(waiting *w, fiber *f) {
  run(&(runner){.owns_thread = true, .sync_wait = &w->visit}, f);
  run_deferred();
}

void waiting_until_changed(waiting *w, pool *p, const void *owner, futex_word *word, uint32_t seen) {
  if (word_read(word) != seen) return;
  stop_finish_requests();
  visit_wait(&w->visit, p, owner, word, seen);
}

void waiting_end(const waiting *w) {
  visit_end(&w->visit);
  depth = w->depth;
  chore_count_wait(-1);
}

static const char *waiting_step_name(const step *s) {
  if (s->kind == STEP_SEGMENT) return ((const planned_segment *)s->state)->segment.name;
  return s->kind == STEP_END ? "the end of the operation" : step_name(s);
}

bool await_pending_segments(runner *r, fiber **fiber_at, wait_kind kind) {
  fiber *f = *fiber_at;
  cx_scheduler *device = f->pending.entries[f->pending.count - 1].segment->segment.scheduler;
  if (!may_block(r) || is_only_poller()) {
    if (r->sync_wait && pool_current() == device->pool) visit_step_aside(r->sync_wait);
    *fiber_at = NULL;
    fiber_post(f, device->pool);
    return false;
  }
  const int64_t began = kind == WAIT_TO_THROTTLE ? 0 : count_beginning(&device->counters, CX_COUNT_HOST_WAITS);
  const visit own = visit_begin();
  failure *fault = pending_await(&f->pending, r->sync_wait ? r->sync_wait : &own);
  if (!r->sync_wait) visit_end(&own);
  if (began) report_counted(&device->counters, CX_COUNT_HOST_WAITS, 1, waiting_step_name(f->at), began, 0);
  pending_collect(&f->pending);
  const bool stops = kind == WAIT_BEFORE_STEP && stop_requested(f->stop) && pending_holds_work(&f->pending);
  f->pending.count = 0;
  const uint8_t before = f->channel;
  if (fault) fiber_fail(f, fault);
  if (stops) fiber_stop(f);
  return f->channel == before;
}

static cx_status post_to_executor(fiber *f, cx_scheduler *s) {
  f->posted_to = s;
  return s->backend->post(s, &f->task);
}

bool change_thread(runner *r, fiber **fiber_at, cx_scheduler *s) {
  fiber *f = *fiber_at;
  if (f->was_refused && f->channel == CHANNEL_ERROR) return true;
  f->was_refused = false;
  if (s->pool && r->sync_wait && may_block(r) && visit_join(r->sync_wait, s->pool)) return true;
  *fiber_at = NULL;
  if (s->pool) {
    fiber_post(f, s->pool);
    return false;
  }
  const cx_status status = post_to_executor(f, s);
  if (status == CX_OK) return false;
  *fiber_at = f;
  if (f->in_cleanup) return true;
  f->was_refused = true;
  fiber_fail(f, failure_create(status == CX_STOPPED ? CX_ERR_UNAVAILABLE : status,
                               "%.300s: the executor refused the work, with code %d", s->name, status));
  return false;
}

/* Steps on `serial` may find themselves on any pool's worker. */
static pool *pool_to_yield_to(const runner *r, const cx_scheduler *s) {
  if (s->pool) return runner_is_on(r, s) ? s->pool : NULL;
  return r->owns_thread && scheduler_runs_in_place(s) ? pool_of_worker() : NULL;
}

bool time_slice_is_over(runner *r, const cx_scheduler *s) {
  if (poller) polled_look_between_rounds();
  const bool wanted = deferred || r->ready || s == r->executor || (pool_to_yield_to(r, s) && pool_has_backlog());
  if (!wanted) return false;
  const int64_t now = now_ns();
  if (r->slice_began == 0) r->slice_began = now;
  return now - r->slice_began > TIME_SLICE_NS;
}

fiber *yield_thread(runner *r, fiber *f, cx_scheduler *s) {
  pool *p = pool_to_yield_to(r, s);
  r->slice_began = 0;
  f->posted_to = r->executor;
  if (deferred) append(&deferred, &last_deferred, f);
  else if (r->ready) append(&r->ready, &r->last_ready, f);
  else if (p) pool_yield(p, &f->task);
  else if (post_to_executor(f, s) != CX_OK) return f;
  return NULL;
}
