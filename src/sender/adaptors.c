/* The constructors of sender.h. */
#include "backend/scheduler.h"
#include "base/stop_source.h"
#include "sender/placeholder.h"
#include "sender/sender.h"

#include <cexec/trace.h>

#define STATIC_SENDER(which) \
  { .kind = (which), .flags = SENDER_IS_STATIC, .steps = 1 }

static cx_sender pass = STATIC_SENDER(SENDER_PASS);
static cx_sender forward = STATIC_SENDER(SENDER_FORWARD);
static cx_sender just = STATIC_SENDER(SENDER_JUST);
static cx_sender just_stopped = STATIC_SENDER(SENDER_JUST_STOPPED);
static cx_sender iteration = {.kind = SENDER_ITERATION, .flags = SENDER_IS_STATIC | SENDER_NEEDS_CHECKS, .steps = 1};

cx_sender *cx_pass(void) { return &pass; }
cx_sender *cx_forward(void) { return &forward; }
cx_sender *cx_just(void) { return &just; }
cx_sender *cx_just_stopped(void) { return &just_stopped; }
cx_sender *cx_iteration(void) { return &iteration; }

static cx_sender *leaf(sender_kind kind) { return sender_create(kind, NULL, 0, NULL, 0); }
static cx_sender *wrap(sender_kind kind, cx_sender *body) { return sender_create(kind, &body, 1, NULL, 0); }

static cx_sender *wrap_pair(sender_kind kind, cx_sender *first, cx_sender *second) {
  return sender_create(kind, (cx_sender *const[]){first, second}, 2, NULL, 0);
}

static cx_sender *missing(cx_sender *body, const char *function, const char *what) {
  return sender_broken(body, CX_ERR_INVALID, "%s: the %s is NULL", function, what);
}

static cx_sender *not_a_count(cx_sender *body, const char *function) {
  return sender_broken(body, CX_ERR_INVALID, "%s: the count" IS_NOT_A_COUNT, function);
}

static cx_sender *with_count(cx_sender *s, int64_t count) {
  if (s->kind == SENDER_BROKEN) return s;
  if (is_not_a_count(count)) return not_a_count(s, sender_name(s));
  s->count = count > 0 ? count : 0;
  return s;
}

/* ---- Lists ---- */

static cx_sender *list(sender_kind kind, const char *function, cx_sender *const *items, size_t n) {
  if (!items && n > 0) return missing(NULL, function, "array");
  if (is_not_a_count((int64_t)n)) return not_a_count(NULL, function);
  return sender_create(kind, items, n, NULL, 0);
}

static size_t list_length(cx_sender *const *items) {
  size_t n = 0;
  while (items[n] != CX_LIST_END_) ++n;
  return n;
}

cx_sender *cx_pipe_n(cx_sender *const *steps, size_t n) { return list(SENDER_PIPE, "cx_pipe_n", steps, n); }

cx_sender *cx_when_all_n(cx_sender *const *branches, size_t n) {
  return n == 0 ? &pass : list(SENDER_WHEN_ALL, "cx_when_all_n", branches, n);
}

cx_sender *cx_when_any_n(cx_sender *const *branches, size_t n) {
  if (n == 0) return sender_broken(NULL, CX_ERR_INVALID, "cx_when_any: with no branches it could never complete");
  return list(SENDER_WHEN_ANY, "cx_when_any_n", branches, n);
}

cx_sender *cx_pipe_list_(cx_sender *const *steps) { return cx_pipe_n(steps, list_length(steps)); }
cx_sender *cx_when_all_list_(cx_sender *const *branches) { return cx_when_all_n(branches, list_length(branches)); }
cx_sender *cx_when_any_list_(cx_sender *const *branches) { return cx_when_any_n(branches, list_length(branches)); }

/* ---- Values and memory ---- */

cx_sender *cx_just_value_(cx_type_ type, const void *data) {
  if (type_size(type) > MOST_VALUE_BYTES)
    return sender_broken(NULL, CX_ERR_LIMIT, "CX_JUST: %s", buffer_problem(CX_ERR_LIMIT));
  cx_sender *s = sender_create_plain(SENDER_JUST, type_size(type));
  if (s->kind == SENDER_BROKEN) return s;
  copy_value_bytes(s->children, data, type_size(type));
  s->type = type;
  s->sends = (shape){1, &s->type};
  return s;
}

cx_sender *cx_just_error(cx_status code, const char *message) {
  if (code == CX_OK || code == CX_STOPPED)
    return sender_broken(NULL, CX_ERR_INVALID, "cx_just_error: %s is not an error; use %s",
                         code == CX_OK ? "CX_OK" : "CX_STOPPED", code == CX_OK ? "cx_just" : "cx_just_stopped");
  char fallback[48];
  if (!message) {
    (void)snprintf(fallback, sizeof fallback, "cx_just_error: failed with code %d", code);
    message = fallback;
  }
  cx_sender *s = sender_create(SENDER_JUST_ERROR, NULL, 0, message, strlen(message) + 1);
  if (s->kind != SENDER_BROKEN) s->code = code;
  return s;
}

cx_sender *cx_into_(const cx_target_ *targets, size_t n) {
  for (size_t k = 0; k < n; ++k) {
    if (!targets[k].address) return sender_broken(NULL, CX_ERR_INVALID, "CX_INTO: pointer %zu is NULL", k);
    if (is_placeholder(targets[k].address))
      return sender_broken(NULL, CX_ERR_INVALID, "CX_INTO: pointer %zu is CX_IN or CX_OUT, which only kernels take", k);
    if (type_size(targets[k].type) > MOST_VALUE_BYTES)
      return sender_broken(NULL, CX_ERR_LIMIT, "CX_INTO: %s", buffer_problem(CX_ERR_LIMIT));
  }
  return with_count(sender_create(SENDER_INTO, NULL, 0, targets, n * sizeof *targets), (int64_t)n);
}

/* ---- Moves ---- */

static cx_sender *moving_to(cx_scheduler *scheduler, cx_sender *s) {
  if (s->kind == SENDER_BROKEN) return s;
  if (!scheduler) return missing(s, sender_name(s), "scheduler");
  s->scheduler = scheduler_ref(scheduler);
  return s;
}

cx_sender *cx_schedule(cx_scheduler *s) { return moving_to(s, leaf(SENDER_SCHEDULE)); }
cx_sender *cx_continues_on(cx_scheduler *s) { return moving_to(s, leaf(SENDER_CONTINUES_ON)); }
cx_sender *cx_starts_on(cx_scheduler *s, cx_sender *body) { return moving_to(s, wrap(SENDER_STARTS_ON, body)); }
cx_sender *cx_on(cx_scheduler *s, cx_sender *body) { return moving_to(s, wrap(SENDER_ON, body)); }

/* ---- Host functions ---- */

/* The function is kept as a cx_then_fn, and read back through the union as what it is. */
static inline cx_sender *calling(sender_kind kind, channel handled, void (*fn)(void), void *user) {
  cx_sender *s = kind == SENDER_THEN || kind == SENDER_LET ? sender_create_plain(kind, 0) : leaf(kind);
  if (s->kind == SENDER_BROKEN) return s;
  s->channel = handled;
  s->then = (cx_then_fn *)fn;
  s->user = user;
  return fn ? s : missing(s, sender_name(s), "function");
}

#define ANY_FUNCTION(fn) ((void (*)(void))(fn))

cx_sender *cx_then(cx_then_fn *fn, void *user) { return calling(SENDER_THEN, CHANNEL_VALUE, ANY_FUNCTION(fn), user); }
cx_sender *cx_upon_error(cx_then_fn *fn, void *user) {
  return calling(SENDER_THEN, CHANNEL_ERROR, ANY_FUNCTION(fn), user);
}
cx_sender *cx_upon_stopped(cx_then_fn *fn, void *user) {
  return calling(SENDER_THEN, CHANNEL_STOPPED, ANY_FUNCTION(fn), user);
}
cx_sender *cx_let_value(cx_let_fn *fn, void *user) {
  return calling(SENDER_LET, CHANNEL_VALUE, ANY_FUNCTION(fn), user);
}
cx_sender *cx_let_error(cx_let_fn *fn, void *user) {
  return calling(SENDER_LET, CHANNEL_ERROR, ANY_FUNCTION(fn), user);
}
cx_sender *cx_let_stopped(cx_let_fn *fn, void *user) {
  return calling(SENDER_LET, CHANNEL_STOPPED, ANY_FUNCTION(fn), user);
}
cx_sender *cx_defer(cx_let_fn *fn, void *user) { return calling(SENDER_DEFER, CHANNEL_VALUE, ANY_FUNCTION(fn), user); }
cx_sender *cx_async(cx_async_fn *fn, void *user) {
  return calling(SENDER_ASYNC, CHANNEL_VALUE, ANY_FUNCTION(fn), user);
}

cx_sender *cx_bulk(int64_t n, cx_bulk_fn *fn, void *user) {
  return with_count(calling(SENDER_BULK, CHANNEL_VALUE, ANY_FUNCTION(fn), user), n);
}

cx_sender *cx_enqueue(cx_then_fn *fn, void *user) {
  if (!fn) return missing(NULL, "cx_enqueue", "function");
  return with_count(calling(SENDER_FOREIGN, CHANNEL_VALUE, ANY_FUNCTION(fn), user), CALL_ON_EVERY_PASS);
}

cx_sender *cx_capture(cx_then_fn *fn, void *user) {
  if (!fn) return missing(NULL, "cx_capture", "function");
  return with_count(calling(SENDER_FOREIGN, CHANNEL_VALUE, ANY_FUNCTION(fn), user), RECORD_AT_START);
}

cx_sender *sender_own_capture(cx_then_fn *fn, const void *data, size_t bytes) {
  cx_sender *s = sender_create(SENDER_FOREIGN, NULL, 0, data, bytes);
  if (s->kind == SENDER_BROKEN) return s;
  s->then = fn;
  s->user = (void *)sender_data(s);
  return with_count(s, RECORD_AT_CONNECT);
}

cx_sender *cx_delay(int64_t nanoseconds) { return with_count(leaf(SENDER_DELAY), nanoseconds); }

/* ---- Steps with a body ---- */

cx_sender *cx_group(cx_sender *body) { return wrap(SENDER_GROUP, body); }
cx_sender *cx_repeat_n(int64_t n, cx_sender *body) { return with_count(wrap(SENDER_REPEAT_N, body), n); }
cx_sender *cx_repeat_while(cx_sender *test, cx_sender *body) { return wrap_pair(SENDER_REPEAT_WHILE, test, body); }
cx_sender *cx_repeat_until(cx_sender *body) { return wrap(SENDER_REPEAT_UNTIL, body); }
cx_sender *cx_if(cx_sender *yes, cx_sender *no) { return wrap_pair(SENDER_IF, yes, no); }
cx_sender *cx_finally(cx_sender *cleanup) { return wrap(SENDER_FINALLY, cleanup); }
cx_sender *cx_unstoppable(cx_sender *body) { return wrap(SENDER_STOPPABLE, body); }

cx_sender *cx_stoppable(cx_stop_source *source, cx_sender *body) {
  if (!source) return missing(body, "cx_stoppable", "stop source");
  cx_sender *s = wrap(SENDER_STOPPABLE, body);
  if (s->kind != SENDER_BROKEN) s->source = stop_source_ref(source);
  return s;
}

cx_sender *cx_owning(cx_sender *body, void *p, void (*destroy)(void *)) {
  if (!destroy) return missing(body, "cx_owning", "destroy function");
  cx_sender *s = wrap(SENDER_OWNING, body);
  if (s->kind == SENDER_BROKEN) {
    destroy(p);
    return s;
  }
  s->destroy = destroy;
  s->user = p;
  return s;
}

cx_sender *cx_label(const char *name, cx_sender *body) {
  return name ? sender_create(SENDER_LABEL, &body, 1, name, strlen(name) + 1) : missing(body, "cx_label", "name");
}

/* ---- Regions ---- */

cx_sender *cx_push_region(const char *name) {
  return name ? sender_create(SENDER_PUSH_REGION, NULL, 0, name, strlen(name) + 1)
              : missing(NULL, "cx_push_region", "name");
}

cx_sender *cx_pop_region(void) { return leaf(SENDER_POP_REGION); }

cx_sender *cx_scoped_region(const char *name, cx_sender *body) {
  if (!name) return missing(body, "cx_scoped_region", "name");
  return cx_pipe(cx_push_region(name), cx_group(body), cx_pop_region());
}
