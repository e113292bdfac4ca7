/* cx_spawn. */
#include "run/scopes/scope.h"
#include "run/steps/steps.h"

/* Other work of the pool gets a turn after this many tasks of one scope. */
enum { MAX_BATCH = 256 };

typedef struct spawned {
  root root;
  cx_scope *scope;
} spawned;

/* Host functions that are spawned on a pool are queued in this form, and connected by the thread that runs them.
 * So they take little memory while they wait, and little of that moves between cores. */
typedef struct queued_work {
  task task; /* its owner is the scope */
  cx_scope *scope;
  cx_scheduler *scheduler;
  cx_sender *rest; /* what follows the move */
  bool is_body;    /* `rest` is the body of a cx_starts_on, so a stop skips its handlers too */
} queued_work;

/* Tasks of one scope that a thread runs one after another. The scope's count, which threads would contend for, falls
 * only at the end of a batch. That holds up no join, since a batch goes on only while its scope has more work. */
typedef struct batch {
  const cx_scope *scope;
  size_t finished;
} batch;

static THREAD_LOCAL batch *current_batch;

/* What the work owns is released before a join can complete. */
static fiber *finish_spawned(root *self, runner *r) {
  spawned *work = CONTAINER_OF(self, spawned, root);
  cx_scope *scope = work->scope;
  r->owner = NULL;
  if (self->fiber.failure) scope_note_failure(scope, self->fiber.failure);
  frame_destroy(self->fiber.frame);
  fiber_free(&self->fiber);
  block_free(work, sizeof *work);
  if (current_batch && current_batch->scope == scope) ++current_batch->finished;
  else scope_leave(scope, 1);
  return NULL;
}

static const root_kind spawned_kind = {.finish = finish_spawned};

static spawned *connect_spawned(cx_scope *scope, cx_sender *work, cx_scheduler *on, cx_error *err) {
  const plan_context context = {.scheduler = on, .incoming = &no_values, .runs_once = true, .drops_values = true};
  frame *top = frame_create(work, &context, err);
  if (!top) return NULL;
  spawned *s = block_alloc(sizeof *s);
  if (!s) {
    frame_destroy(top);
    error_no_memory(err);
    return NULL;
  }
  s->scope = scope;
  s->root.kind = &spawned_kind;
  fiber_init(&s->root.fiber);
  root_rewind(&s->root, top, scope_stop(scope));
  return s;
}

static void run_in_batch(batch *own, queued_work *queued) {
  const queued_work work = *queued;
  const bool stopped = stop_requested(scope_stop(work.scope));
  block_free(queued, sizeof *queued);
  cx_error flaw;
  spawned *s = NULL;
  if (stopped && work.is_body) cx_unref(work.rest);
  else if (!(s = connect_spawned(work.scope, work.rest, work.scheduler, &flaw)))
    scope_note_failure(work.scope, failure_no_memory());
  if (!s) {
    ++own->finished;
    return;
  }
  if (stopped) fiber_stop(&s->root.fiber);
  fiber_run_as_task(&s->root.fiber);
}

static void run_queued(task *t) {
  cx_scope *scope = CONTAINER_OF(t, queued_work, task)->scope;
  batch own = {scope, 0};
  batch *outer = current_batch;
  current_batch = &own;
  /* Work that has moved on may end the scope's life, unless the batch still holds some of its count. */
  for (int run = 1; t; ++run) {
    run_in_batch(&own, CONTAINER_OF(t, queued_work, task));
    t = run < MAX_BATCH && own.finished > 0 ? pool_take_own(scope) : NULL;
  }
  current_batch = outer;
  if (own.finished > 0) scope_leave(scope, own.finished);
  start_due_fibers();
}

static bool queue_work(cx_scope *scope, cx_sender *work) {
  cx_scheduler *s = sender_first_move(work);
  if (!s || !s->pool || s->spec.borrows_stream || scheduler_is_inherited(s) || !scope_keep_pool(scope, s)) return false;
  queued_work *queued = block_alloc(sizeof *queued);
  if (!queued) return false;
  const bool is_body = work->kind == SENDER_STARTS_ON;
  *queued = (queued_work){{.run = run_queued, .owner = scope}, scope, s, sender_after_first_move(work), is_body};
  pool_post(s->pool, &queued->task);
  return true;
}

cx_status cx_spawn(cx_scope *scope, cx_sender *work, cx_error *err) {
  if (!scope || !scope_enter(scope)) {
    cx_unref(work);
    return scope ? error_set(err, CX_STOPPED, "cx_spawn: the scope is closed")
                 : error_set(err, CX_ERR_INVALID, "cx_spawn: the scope is NULL");
  }
  if (queue_work(scope, work)) return CX_OK;
  cx_error flaw;
  spawned *s = connect_spawned(scope, work, &unnamed_scheduler, &flaw);
  if (!s) {
    scope_leave(scope, 1);
    start_due_fibers();
    return error_copy(err, &flaw);
  }
  fiber_start(&s->root.fiber);
  return CX_OK;
}
