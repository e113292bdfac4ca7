/* Loops, cx_if, cx_finally and stop scopes, as far as the host runs them. */
#include "base/stop_source.h"
#include "run/steps/steps.h"

enum {
  /* A host loop gets this far ahead of its device, which bounds how late a stop is noticed. Catching up costs about
   * 10 microseconds, half a percent of it. */
  RUN_AHEAD_NS = 2000000,
  MAX_ROUNDS_AHEAD = 256
};

/* What a loop or a cx_finally puts aside while its body runs. */
typedef struct saved_state {
  value_list values;
  value_buffer copy;
  bool sent;

  /* A loop's. */
  int64_t round;
  const int64_t *outer_round;
  int64_t round_at_last_wait, last_wait_ns, rounds_ahead; /* see throttle */

  /* A cx_finally's: the outcome of the work before it. */
  channel channel;
  failure *failure;
  stop_node *stop;
  bool in_cleanup;
} saved_state;

void *saved_state_create(frame *owner, step *s) {
  (void)s;
  saved_state *saved = arena_alloc(&owner->plan.memory, sizeof *saved);
  if (saved) buffer_init(&saved->copy);
  return saved;
}

void saved_state_free(void *state) { buffer_free(&((saved_state *)state)->copy); }

/* Values that the fiber has only borrowed stay where they are. */
static void save_values(fiber *f, const step *s, saved_state *saved) {
  if (f->values.count > 0 && fiber_owns_values(f)) {
    buffer_clear(&saved->copy);
    if (fiber_check_kept(f, s, buffer_append(&saved->copy, f->values))) f->values = buffer_list(&saved->copy);
  }
  saved->values = f->values;
  saved->sent = f->sent;
}

static void restore_values(fiber *f, const saved_state *saved) {
  f->values = saved->values;
  f->sent = saved->sent;
}

/* Removes the last value, a bool. If there is none, fails the step. */
static bool take_bool(fiber *f, const step *s) {
  const size_t count = f->values.count;
  const value *last = count > 0 ? &f->values.items[count - 1] : NULL;
  if (!last || last->type != BOOL_TYPE) {
    cx_error error;
    condition_mismatch(&error, count, last ? last->type : 0);
    fiber_fail_step(f, step_name(s), &error);
    return false;
  }
  fiber_send(f, (value_list){f->values.items, count - 1});
  return *(const unsigned char *)value_data(last) != 0;
}

fiber *run_loop(runner *r, fiber *f, step *s) {
  step *after = s + s->jump + 1;
  if (!enter(r, &f, s, after)) return f;
  if (s->sender->kind == SENDER_REPEAT_N && s->sender->count == 0) return go_to(f, after);
  saved_state *loop = s->state;
  save_values(f, s, loop);
  if (!has_values(f)) return go_to(f, after);
  loop->round = loop->round_at_last_wait = loop->last_wait_ns = 0;
  loop->rounds_ahead = 1;
  loop->outer_round = f->round;
  f->round = &loop->round;
  return go_to(f, s + 1);
}

static fiber *leave_loop(fiber *f, step *begin) {
  const saved_state *loop = begin->state;
  if (has_values(f) && begin->sender->kind != SENDER_REPEAT_UNTIL) restore_values(f, loop);
  f->round = loop->outer_round;
  return go_to(f, begin + begin->jump + 1);
}

fiber *run_loop_test(runner *r, fiber *f, step *s) {
  step *begin = s + s->jump;
  if (has_values(f) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  const bool exit_on = s->sender->kind == SENDER_REPEAT_UNTIL;
  if (!has_values(f) || take_bool(f, s) == exit_on || !has_values(f)) return leave_loop(f, begin);
  restore_values(f, begin->state);
  return go_to(f, s + 1);
}

static bool is_queued_whole(const runner *r, const fiber *f) {
  return !r->owns_thread && loop_leads(f->at, f->pending.entries[f->pending.count - 1].segment->segment.scheduler);
}

/* Waits for the device once in as many rounds as took RUN_AHEAD_NS the last time. The first wait comes after one round,
 * whose length is not known yet. */
static bool throttle(runner *r, fiber **f, saved_state *loop) {
  const int64_t rounds = loop->round + 1 - loop->round_at_last_wait;
  if ((*f)->pending.count == 0 || rounds < loop->rounds_ahead || is_queued_whole(r, *f)) return true;
  if (loop->last_wait_ns == 0) loop->last_wait_ns = now_ns();
  if (!await_device(r, f, WAIT_TO_THROTTLE)) return false;
  const int64_t now = now_ns();
  const int64_t fitting = RUN_AHEAD_NS / ((now - loop->last_wait_ns) / rounds + 1);
  loop->rounds_ahead = fitting < 1 ? 1 : fitting < MAX_ROUNDS_AHEAD ? fitting : MAX_ROUNDS_AHEAD;
  loop->round_at_last_wait = loop->round + 1;
  loop->last_wait_ns = now;
  return true;
}

fiber *run_loop_end(runner *r, fiber *f, step *s) {
  step *begin = s + s->jump;
  saved_state *loop = begin->state;
  if (!has_values(f) || (s->sender->kind == SENDER_REPEAT_N && loop->round + 1 == s->sender->count))
    return leave_loop(f, begin);
  if (f->pending.count > 0 && pending_shares_borrowed(&f->pending) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  if (!throttle(r, &f, loop)) return f;
  if (stop_requested(f->stop)) {
    fiber_stop(f);
    return leave_loop(f, begin);
  }
  ++loop->round;
  restore_values(f, loop);
  go_to(f, begin + 1);
  return time_slice_is_over(r, s->scheduler) ? yield_thread(r, f, s->scheduler) : f;
}

fiber *run_if(runner *r, fiber *f, step *s) {
  if (!has_values(f)) return go_to(f, s + s->jump);
  if (!await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  const bool yes = take_bool(f, s);
  return go_to(f, !has_values(f) ? s + s->jump : yes ? s + 1 : s + s->link + 1);
}

fiber *run_finally(runner *r, fiber *f, step *s) {
  if (!await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  saved_state *saved = s->state;
  save_values(f, s, saved);
  saved->channel = f->channel;
  saved->failure = failure_ref(f->failure);
  saved->stop = f->stop;
  saved->in_cleanup = f->in_cleanup;
  fiber_recover(f);
  f->stop = NULL;
  f->in_cleanup = true;
  return go_to(f, s + 1);
}

fiber *run_finally_end(runner *r, fiber *f, step *s) {
  const saved_state *saved = s[s->jump].state;
  if (!await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  f->stop = saved->stop;
  f->in_cleanup = saved->in_cleanup;
  if (has_values(f) || saved->channel == CHANNEL_ERROR) {
    fiber_recover(f);
    f->channel = saved->channel;
    f->failure = saved->failure;
    restore_values(f, saved);
  }
  return go_to(f, s + 1);
}

typedef struct stop_scope {
  stop_node node;
  stop_node *outer;
} stop_scope;

void *stop_scope_create(frame *owner, step *s) {
  (void)s;
  return arena_alloc(&owner->plan.memory, sizeof(stop_scope));
}

fiber *run_stoppable(runner *r, fiber *f, step *s) {
  if (!enter(r, &f, s, s + s->jump + 1)) return f;
  stop_scope *scope = s->state;
  cx_stop_source *source = s->sender->source;
  scope->outer = f->stop;
  stop_enter(&scope->node, source ? f->stop : NULL, source ? &source->node : NULL);
  f->stop = &scope->node;
  return go_to(f, s + 1);
}

fiber *run_stoppable_end(runner *r, fiber *f, step *s) {
  (void)r;
  stop_scope *scope = s[s->jump].state;
  stop_leave(&scope->node);
  f->stop = scope->outer;
  return go_to(f, s + 1);
}
