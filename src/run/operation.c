/* cx_connect and the life of an operation; cx_sync_wait. */
#include "base/version.h"
#include "inspect/explain.h"
#include "plan/recording.h"
#include "run/polled/polled.h"
#include "run/reuse/kept_plans.h"
#include "run/steps/steps.h"

#include <cexec/operation.h>

typedef enum op_state { OP_NEW, OP_RUNNING, OP_IN_RECEIVER, OP_DONE } op_state;

struct cx_op {
  root root;
  frame *frame;
  stop_node stop;
  cx_receiver receiver;
  const cx_scheduler *first_pooled;   /* where a waiting thread can help */
  const cx_scheduler *callers_stream; /* or NULL */
  unsigned generation;

  mutex lock; /* guards the rest */
  op_state state;
  bool restart;           /* the receiver has asked for it */
  bool destroy_requested; /* cx_op_destroy has been called */
  unsigned users;         /* the handle, a run, and each waiting thread; the last frees the operation */
  channel outcome;
  failure *failure;
  futex_word completions;
};

static cx_status report(channel outcome, const failure *cause, cx_error *err) {
  if (outcome == CHANNEL_ERROR) return error_copy(err, &cause->error);
  if (outcome == CHANNEL_STOPPED) return error_set(err, CX_STOPPED, "the operation was stopped");
  if (err) {
    err->code = CX_OK;
    err->message[0] = '\0';
  }
  return CX_OK;
}

static const cx_scheduler *find_first_pooled(const plan *p) {
  for (uint32_t i = 0; i < p->count; ++i)
    if (p->steps[i].scheduler->pool) return p->steps[i].scheduler;
  return NULL;
}

/* The tasks of a device's pool block until the device has finished. */
static pool *pool_to_help(const cx_scheduler *s) {
  return !s || (scheduler_is_device(s) && is_only_poller()) ? NULL : s->pool;
}

static bool outlives_fork(const plan *p) {
  for (uint32_t i = 0; i < p->count; ++i)
    if (p->steps[i].scheduler != &unnamed_scheduler || p->steps[i].kind == STEP_DELAY) return false;
  return true;
}

static void free_op(cx_op *op) {
  fiber_free(&op->root.fiber);
  failure_unref(op->failure);
  frame_destroy(op->frame);
  block_free(op, sizeof *op);
}

static void unlock_and_drop(cx_op *op) {
  const bool last = --op->users == 0;
  mutex_unlock(&op->lock);
  if (last) free_op(op);
}

static fiber *rewind_op(cx_op *op) {
  op->state = OP_RUNNING;
  op->restart = false;
  root_rewind(&op->root, op->frame, &op->stop);
  return &op->root.fiber;
}

static bool has_receiver(const root *self) {
  const cx_receiver *receiver = &CONTAINER_OF(self, cx_op, root)->receiver;
  switch (self->fiber.channel) {
  case CHANNEL_VALUE: return receiver->set_value != NULL;
  case CHANNEL_ERROR: return receiver->set_error != NULL;
  default: return receiver->set_stopped != NULL;
  }
}

static void call_receiver(cx_op *op) {
  const fiber *f = &op->root.fiber;
  const cx_receiver *receiver = &op->receiver;
  mutex_lock(&op->lock);
  op->state = OP_IN_RECEIVER;
  mutex_unlock(&op->lock);
  if (f->channel == CHANNEL_ERROR) {
    receiver->set_error(&f->failure->error, receiver->user);
  } else if (f->channel == CHANNEL_STOPPED) {
    receiver->set_stopped(receiver->user);
  } else {
    cx_call call = call_for(f, f->at, NULL);
    receiver->set_value(&call, receiver->user);
    failure *misuse = call_conclude(&call, CX_OK, "the receiver");
    if (misuse) fiber_fail(&op->root.fiber, misuse);
  }
}

static fiber *finish_op(root *self, runner *r) {
  cx_op *op = CONTAINER_OF(self, cx_op, root);
  fiber *f = &self->fiber;
  cx_scheduler *last = f->at->scheduler;
  if (has_receiver(self)) call_receiver(op);
  mutex_lock(&op->lock);
  if (op->restart && !op->destroy_requested) {
    rewind_op(op);
    mutex_unlock(&op->lock);
    return time_slice_is_over(r, last) ? yield_thread(r, f, last) : f;
  }
  r->owner = NULL;
  failure_unref(op->failure);
  op->failure = failure_ref(f->failure);
  op->outcome = f->channel;
  op->state = OP_DONE;
  word_advance(&op->completions);
  unlock_and_drop(op);
  return NULL;
}

static const root_kind connected_op = {.finish = finish_op, .needs_scheduler = has_receiver};

static cx_status read_receiver(const cx_receiver *given, cx_receiver *out, cx_error *err) {
  *out = (cx_receiver){0};
  if (!given) return CX_OK;
  if (given->size < SIZE_THROUGH(cx_receiver, user))
    return error_set(err, CX_ERR_INVALID, "cx_connect: the receiver's size is %zu; set .size = sizeof(cx_receiver)",
                     given->size);
  if (sets_later_members(given, given->size, sizeof *out))
    return error_needs_newer_library(err, "a member of the receiver of cx_connect");
  copy_common_members(out, sizeof *out, given, given->size);
  return CX_OK;
}

cx_op *cx_connect(cx_sender *work, const cx_receiver *receiver, cx_error *err) {
  cx_error flaw;
  cx_receiver copy;
  cx_op *op = NULL;
  if (read_receiver(receiver, &copy, &flaw) == CX_OK && !(op = block_alloc(sizeof *op))) error_no_memory(&flaw);
  if (!op) {
    cx_unref(work);
    error_copy(err, &flaw);
    return NULL;
  }
  const plan_context context = {
      .scheduler = &unnamed_scheduler, .incoming = &no_values, .drops_values = !copy.set_value, .is_operation = true};
  *op = (cx_op){.root.kind = &connected_op, .receiver = copy, .generation = process_generation(), .users = 1};
  op->frame = frame_create(work, &context, &flaw);
  if (!op->frame) {
    block_free(op, sizeof *op);
    error_copy(err, &flaw);
    return NULL;
  }
  fiber_init(&op->root.fiber);
  stop_enter(&op->stop, NULL, NULL);
  op->first_pooled = find_first_pooled(&op->frame->plan);
  if (op->frame->plan.has_device_work) op->callers_stream = find_callers_stream(&op->frame->plan);
  if (!op->frame->plan.has_device_work || pending_reserve(&op->root.fiber.pending, 1)) return op;
  free_op(op);
  error_no_memory(err);
  return NULL;
}

static bool is_inherited(const cx_op *op) {
  return op->generation != process_generation() && (op->state == OP_RUNNING || !outlives_fork(&op->frame->plan));
}

static bool is_busy(const cx_op *op) { return op->state == OP_RUNNING || op->state == OP_IN_RECEIVER; }

/* A refused operation runs none of its steps, not even its handlers. */
static void record_if_captured(cx_op *op) {
  const cx_scheduler *stream = op->callers_stream;
  if (!stream->backend->device->is_being_captured(stream)) return;
  const plan *p = &op->frame->plan;
  cx_error refusal;
  op->root.is_recording = check_recording(p, stream, op->receiver.set_value != NULL, &refusal) == CX_OK;
  if (op->root.is_recording) return;
  fiber_fail(&op->root.fiber, failure_from(&refusal));
  op->root.fiber.at = &p->steps[p->count - 1];
}

cx_status cx_start(cx_op *op) {
  if (!op) return CX_ERR_INVALID;
  if (op->generation != process_generation() && is_inherited(op)) return CX_ERR_UNAVAILABLE;
  cx_status status = CX_OK;
  fiber *f = NULL;
  mutex_lock(&op->lock);
  if (is_busy(op) && (op->state != OP_IN_RECEIVER || op->restart || !is_running(&op->root))) {
    status = CX_ERR_INVALID;
  } else if (op->destroy_requested) {
    status = CX_STOPPED;
  } else if (op->state == OP_IN_RECEIVER) {
    op->restart = true;
  } else {
    if (op->generation != process_generation()) op->generation = process_generation(); /* read without the lock */
    ++op->users;
    f = rewind_op(op);
  }
  mutex_unlock(&op->lock);
  if (f && op->callers_stream) record_if_captured(op);
  if (f) fiber_start(f);
  return status;
}

bool cx_is_done(cx_op *op) {
  if (!op) return false;
  if (poller) polled_look();
  mutex_lock(&op->lock);
  const bool done = op->state == OP_DONE;
  mutex_unlock(&op->lock);
  return done;
}

/* Entered and left with the lock held. False if it needs a poll that this thread cannot make, and nobody else does. */
static bool await_completion(cx_op *op) {
  if (!is_busy(op)) return true;
  const uint32_t seen = word_read(&op->completions);
  mutex_unlock(&op->lock);
  waiting w = waiting_begin();
  waiting_until_changed(&w, pool_to_help(op->first_pooled), &op->root, &op->completions, seen);
  waiting_end(&w);
  mutex_lock(&op->lock);
  return word_read(&op->completions) != seen;
}

cx_status cx_wait(cx_op *op, cx_error *err) {
  if (!op) return error_set(err, CX_ERR_INVALID, "cx_wait: the operation is NULL");
  if (op->generation != process_generation() && is_inherited(op))
    return error_set(err, CX_ERR_UNAVAILABLE, "cx_wait: the operation was connected before fork");
  mutex_lock(&op->lock);
  ++op->users;
  cx_status status = CX_OK;
  if (op->state == OP_NEW) {
    status = error_set(err, CX_ERR_INVALID, "cx_wait: the operation has not been started; call cx_start");
  } else if (is_busy(op) && is_running(&op->root)) {
    status = error_set(err, CX_ERR_INVALID, "cx_wait: an operation's own step or receiver cannot wait for it");
  } else if (!await_completion(op)) {
    status = error_set(err, CX_ERR_UNAVAILABLE, "cx_wait: the operation is still running: %s", poller->refusal());
  } else {
    status = report(op->outcome, op->failure, err);
  }
  unlock_and_drop(op);
  return status;
}

void cx_op_destroy(cx_op *op) {
  if (!op || (op->generation != process_generation() && is_busy(op))) return;
  mutex_lock(&op->lock);
  op->destroy_requested = true;
  if (is_busy(op)) {
    mutex_unlock(&op->lock);
    stop_request(&op->stop);
    mutex_lock(&op->lock);
    while (!is_running(&op->root) && !await_completion(op)) {
    }
  }
  unlock_and_drop(op);
}

cx_status cx_op_explain(const cx_op *op, const char *format, FILE *out) {
  if (!op || !format || !out) return CX_ERR_INVALID;
  if (strcmp(format, "dot") == 0) return plan_explain(&op->frame->plan, EXPLAIN_DOT, out);
  return strcmp(format, "text") == 0 ? plan_explain(&op->frame->plan, EXPLAIN_TEXT, out) : CX_ERR_INVALID;
}

/* An operation that lives on its waiter's stack, and so needs no lock. */
typedef struct awaited_op {
  root root;
  futex_word completions;
} awaited_op;

static fiber *finish_awaited(root *self, runner *r) {
  r->owner = NULL;
  word_advance(&CONTAINER_OF(self, awaited_op, root)->completions);
  return NULL;
}

static const root_kind awaited_kind = {.finish = finish_awaited};

/* Planning for a CPU takes little longer than reading a pattern. But a pool learns from a loop how many threads each
 * step repays, and a new plan would try them all again. */
static bool may_have_kept_plan(const cx_sender *work) {
  return work && work->kind == SENDER_STARTS_ON &&
         (scheduler_is_device(work->scheduler) || (work->scheduler->pool && (work->flags & SENDER_REPEATS_KERNEL)));
}

cx_status cx_sync_wait(cx_sender *work, cx_error *err) {
  static const plan_context context = {.scheduler = &unnamed_scheduler,
                                       .incoming = &no_values,
                                       .runs_once = true,
                                       .drops_values = true,
                                       .is_operation = true};
  cx_error flaw;
  kept_plan *kept = may_have_kept_plan(work) ? kept_plan_take(work, &context) : NULL;
  frame *top = kept ? kept_plan_frame(kept) : frame_create(work, &context, &flaw);
  if (!top) return error_copy(err, &flaw);
  awaited_op op;
  fiber *f = &op.root.fiber;
  op.root.kind = &awaited_kind;
  atomic_init(&op.completions, 0);
  fiber_init(f);
  root_rewind(&op.root, top, NULL);

  waiting w = waiting_begin();
  waiting_run(&w, f);
  while (word_read(&op.completions) == 0)
    waiting_until_changed(&w, pool_to_help(find_first_pooled(&top->plan)), &op.root, &op.completions, 0);
  waiting_end(&w);

  const cx_status status = report(f->channel, f->failure, err);
  fiber_free(f);
  if (kept) {
    kept_plan_give_back(kept, status != CX_OK);
    cx_unref(work);
  } else {
    frame_destroy(top);
  }
  return status;
}

cx_status cx_run(cx_scheduler *s, cx_sender *work, cx_error *err) { return cx_sync_wait(cx_starts_on(s, work), err); }
