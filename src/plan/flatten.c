/* Turns the tree of senders into steps, and follows the scheduler and the types of the values through them.
 * Pipes nest without limit and are walked with a stack; everything else recurses, at most MOST_DEPTH deep. */
#include "backend/memory.h"
#include "plan/builder.h"

/* The children that are left. */
typedef struct open_pipe {
  cx_sender *const *next;
  cx_sender *const *end;
} open_pipe;

enum { SHALLOW_PIPES = 4 };

static const shape round_shape = {1, (const cx_type_[]){ROUND_TYPE}};

static inline void add(builder *b, const cx_sender *s);

/* A mistake in building comes before any that planning would find, since it may be their cause. */
static void report_flaw(builder *b, const cx_sender *s) {
  while (s->kind != SENDER_BROKEN) {
    if (s->kind == SENDER_LABEL) b->label = sender_data(s);
    cx_sender *const *child = s->children;
    while (!((*child)->flags & SENDER_HAS_FLAW)) ++child;
    s = *child;
  }
  builder_blame(b, s, sender_flaw(s, b->err));
}

/* Makes room for the steps of `s` and the STEP_END. Each sender knows its need, so only cx_defer makes more. */
static inline void reserve(builder *b, const cx_sender *s) {
  if (s->flags & SENDER_HAS_FLAW) {
    report_flaw(b, s);
    return;
  }
  plan *p = b->plan;
  b->promised += s->steps;
  if (b->promised > MOST_STEPS) {
    b->status = error_set(b->err, CX_ERR_LIMIT, "a pipeline may have %d steps; use a loop", MOST_STEPS);
    return;
  }
  if (b->promised < b->capacity) return;
  b->capacity = b->capacity > 0 ? 2 * b->promised : b->promised + 1;
  const size_t bytes_each = b->tracing ? 3 * sizeof(step) : sizeof(step); /* see add_traced_leaf */
  step *steps = builder_alloc(b, b->capacity * bytes_each);
  if (steps && p->count > 0) memcpy(steps, p->steps, p->count * sizeof(step));
  if (steps) p->steps = steps;
}

/* Returns its index, since the array may move. */
static inline int32_t emit(builder *b, step_kind kind, const cx_sender *s) {
  const int32_t index = (int32_t)b->plan->count++;
  b->plan->steps[index] = (step){.kind = kind,
                                 .scheduler = scheduler_root(b->scheduler),
                                 .policy = b->scheduler,
                                 .sender = s,
                                 .label = b->label,
                                 .environment = b->environment,
                                 .incoming = b->values};
  return index;
}

static inline int32_t emit_with_state(builder *b, step_kind kind, const cx_sender *s) {
  plan *p = b->plan;
  const int32_t index = emit(b, kind, s);
  p->steps[index].flags = STEP_HAS_STATE;
  p->has_state = true;
  p->last_with_state = (uint32_t)index;
  return index;
}

static step *step_at(const builder *b, int32_t index) { return &b->plan->steps[index]; }

static inline int32_t close_with(builder *b, step_kind kind, int32_t opener) {
  const int32_t closer = emit(b, kind, step_at(b, opener)->sender);
  step_at(b, opener)->jump = closer - opener;
  step_at(b, closer)->jump = opener - closer;
  return closer;
}

static void send(builder *b, const shape *values) {
  b->values = values;
  b->sending = SENDS;
}

static void may_send(builder *b) {
  b->values = NULL;
  if (b->sending == PASSES) b->sending = MAY_SEND;
}

/* Adds a part of the construct that the step `opener` opens. */
static inline void add_part(builder *b, int32_t opener, const cx_sender *part) {
  const unsigned handlers = b->error_handlers;
  add(b, part);
  if (b->error_handlers != handlers) step_at(b, opener)->flags |= STEP_HIDES_HANDLER;
}

static void add_body(builder *b, const cx_sender *s, const cx_sender *body) {
  const int32_t begin = emit(b, STEP_BODY, s);
  const unsigned entered = b->entered_by_failures;
  add_part(b, begin, body);
  step_at(b, begin)->jump = (int32_t)b->plan->count - begin;
  if (b->entered_by_failures != entered) step_at(b, begin)->flags |= STEP_GUARDS;
}

static void add_move(builder *b, const cx_sender *s, cx_scheduler *to, bool all_channels) {
  if (b->status != CX_OK) return;
  if (scheduler_is_inherited(to) && !b->context->only_inspected) {
    builder_blame(b, s,
                  error_set(b->err, CX_ERR_UNAVAILABLE, "%s was opened before fork; open a new scheduler", to->name));
    return;
  }
  const bool leaves = scheduler_root(to) != scheduler_root(b->scheduler);
  const bool enters_stream = to->spec.borrows_stream && leaves;
  b->entered_by_failures += all_channels && leaves;
  b->has_segments |= enters_stream;
  b->scheduler = to;
  step_at(b, emit(b, STEP_MOVE, s))->flags =
      (all_channels ? STEP_ALL_CHANNELS : 0) | (enters_stream ? STEP_ENTERS_STREAM : 0);
}

static inline void add_function(builder *b, step_kind kind, const cx_sender *s) {
  emit(b, kind, s);
  b->entered_by_failures += s->channel != CHANNEL_VALUE;
  b->error_handlers += s->channel == CHANNEL_ERROR;
  if (kind == STEP_THEN && s->channel == CHANNEL_VALUE) send(b, NULL);
  else may_send(b);
}

static void add_deferred(builder *b, const cx_sender *s) {
  b->plan->owns_resources = true;
  cx_call call = {.scheduler = b->scheduler,
                  .environment = b->environment,
                  .only_inspected = b->context->only_inspected,
                  .temps = &b->plan->temps};
  cx_sender *result = s->let(&call, s->user);
  failure *f = call_conclude(&call, !result && call.failure ? call.failure->error.code : CX_OK,
                             b->label ? b->label : sender_name(s));
  if (f) {
    b->status = error_copy(b->err, &f->error);
    failure_unref(f);
    cx_unref(result);
  } else if (!result) {
    builder_blame(b, s,
                  error_set(b->err, CX_ERR_INVALID, "its function returned NULL; return cx_pass() to do nothing"));
  } else if (builder_hold(b, result)) {
    reserve(b, result);
    add(b, result);
  }
}

static void add_await(builder *b, const cx_sender *s) {
  awaitable *shared = s->awaited;
  if (b->context->only_inspected) {
    cx_sender *body = shared->kind->body ? shared->kind->body(shared) : NULL;
    b->values = NULL;
    if (body && builder_hold(b, body)) {
      reserve(b, body);
      add(b, body);
    }
    b->values = NULL;
    return;
  }
  consumer_link link = {.scheduler = b->scheduler, .environment = b->environment, .depth = b->depth};
  b->status = shared->kind->connect(shared, &link, b->err);
  if (b->status != CX_OK) return;
  step_at(b, emit_with_state(b, STEP_AWAIT, s))->flags |= link.on_device ? STEP_ON_DEVICE : 0;
  b->plan->has_device_work |= link.on_device;
  b->scheduler = link.scheduler;
  if (!link.passes) send(b, link.shape);
}

static void add_kernel(builder *b, const cx_sender *s) {
  emit(b, STEP_KERNEL, s);
  b->has_segments = true;
  const shape *results = check_kernel(b, s);
  if (!kernel_passes(s->kernel)) send(b, results);
}

static void add_into(builder *b, const cx_sender *s) {
  const cx_target_ *targets = sender_data(s);
  step *into = step_at(b, emit(b, STEP_INTO, s));
  b->has_segments |= scheduler_is_device(b->scheduler);
  for (size_t k = 0; k < (size_t)s->count; ++k) {
    check_incoming(b, s, k, targets[k].type);
    if (memory_device_of(targets[k].address)) into->flags = STEP_STORES_ON_DEVICE;
  }
}

/* What the branches of a fork add up to. */
typedef struct fork_result {
  cx_scheduler *scheduler; /* NULL if they differ */
  const shape *values;     /* cx_when_any: NULL unless all agree */
  size_t count;            /* cx_when_all: the values sent, or SIZE_MAX if that is not known */
  unsigned kinds;          /* a bit for each `sending` seen */
} fork_result;

static void note_branch(const builder *b, fork_result *result, bool first, bool race) {
  if (first || result->scheduler != b->scheduler) result->scheduler = first ? b->scheduler : NULL;
  if (race && (first || !same_shape(result->values, b->values))) result->values = first ? b->values : NULL;
  result->kinds |= 1U << b->sending;
  if (b->sending == MAY_SEND || (b->sending == SENDS && !b->values)) result->count = SIZE_MAX;
  else if (b->sending == SENDS && result->count != SIZE_MAX) result->count += b->values->count;
}

/* A branch that sends is marked by the shape at its end; one that passes has had that cleared. */
static const shape *concatenate_branches(builder *b, int32_t fork, size_t count) {
  if (count == SIZE_MAX) return NULL;
  if (count > MOST_VALUES) {
    builder_blame(b, step_at(b, fork)->sender, error_set(b->err, CX_ERR_LIMIT, "%s", buffer_problem(CX_ERR_LIMIT)));
    return NULL;
  }
  cx_type_ *types = NULL;
  const shape *all = builder_shape(b, count, &types);
  for (const step *end = step_at(b, fork) + step_at(b, fork)->link; all && end->kind == STEP_BRANCH_END;
       end += end->link)
    for (size_t k = 0; k < end->incoming->count; ++k) *types++ = end->incoming->types[k];
  return all;
}

static void add_fork(builder *b, const cx_sender *s) {
  cx_scheduler *const entered_on = b->scheduler;
  const shape *const incoming = b->values;
  const sending before = b->sending;
  const bool race = s->kind == SENDER_WHEN_ANY;
  const int32_t fork = emit_with_state(b, STEP_FORK, s);
  int32_t previous = fork;
  fork_result result = {0};
  for (uint32_t i = 0; i < s->child_count && b->status == CX_OK; ++i) {
    b->scheduler = entered_on;
    b->values = incoming;
    b->sending = PASSES;
    /* A group, so that a handler does not see a device's fault in the steps before. */
    if (s->kind == SENDER_DAG) add_body(b, s, s->children[i]);
    else add_part(b, fork, s->children[i]);
    note_branch(b, &result, i == 0, race);
    if (b->sending == PASSES) b->values = &no_values;
    const int32_t end = emit(b, STEP_BRANCH_END, s);
    step_at(b, previous)->link = end - previous;
    previous = end;
  }
  if (b->status != CX_OK) return;
  b->scheduler = entered_on;
  const int32_t join = close_with(b, STEP_JOIN, fork);
  step_at(b, previous)->link = join - previous;
  if (entered_on == &unnamed_scheduler && result.scheduler) b->scheduler = result.scheduler;

  b->values = incoming;
  b->sending = before;
  if (s->kind == SENDER_DAG) return;
  if (race ? result.kinds == 1U << SENDS : result.kinds & 1U << SENDS)
    send(b, race ? result.values : concatenate_branches(b, fork, result.count));
  else if (result.kinds != 1U << PASSES) may_send(b);
}

static void add_loop(builder *b, const cx_sender *s) {
  cx_scheduler *const entered_on = b->scheduler;
  const shape *const incoming = b->values;
  const sending before = b->sending;
  const shape *rest = NULL;
  const int32_t loop = emit_with_state(b, STEP_LOOP, s);
  ++b->loops;
  if (s->kind != SENDER_REPEAT_N) {
    add_part(b, loop, s->children[0]);
    rest = take_condition(b, s);
    b->scheduler = entered_on;
    step_at(b, loop)->link = close_with(b, STEP_LOOP_TEST, loop) - loop;
    b->values = incoming;
  }
  if (s->kind != SENDER_REPEAT_UNTIL) add_part(b, loop, s->children[s->child_count - 1]);
  --b->loops;
  b->scheduler = entered_on;
  close_with(b, STEP_LOOP_END, loop);
  b->values = incoming;
  b->sending = before;
  if (s->kind == SENDER_REPEAT_UNTIL) send(b, rest);
}

static void add_if(builder *b, const cx_sender *s) {
  cx_scheduler *const entered_on = b->scheduler;
  const int32_t test = emit(b, STEP_IF, s);
  const shape *const rest = b->values = take_condition(b, s);
  add_part(b, test, s->children[0]);
  const shape *const yes = b->values;
  b->scheduler = entered_on;
  step_at(b, test)->link = close_with(b, STEP_ELSE, test) - test;
  b->values = rest;
  add_part(b, test, s->children[1]);
  b->scheduler = entered_on;
  close_with(b, STEP_IF_END, test);
  send(b, same_shape(yes, b->values) ? yes : NULL);
}

static void add_finally(builder *b, const cx_sender *s) {
  cx_scheduler *const entered_on = b->scheduler;
  const shape *const incoming = b->values;
  const sending before = b->sending;
  const int32_t begin = emit_with_state(b, STEP_FINALLY, s);
  ++b->entered_by_failures;
  ++b->error_handlers;
  b->values = &no_values;
  add(b, s->children[0]);
  b->scheduler = entered_on;
  close_with(b, STEP_FINALLY_END, begin);
  b->values = incoming;
  b->sending = before;
}

static void add_stoppable(builder *b, const cx_sender *s) {
  const int32_t begin = emit_with_state(b, STEP_STOPPABLE, s);
  add_part(b, begin, s->children[0]);
  close_with(b, STEP_STOPPABLE_END, begin);
}

static void add_labelled(builder *b, const cx_sender *s) {
  const char *outer = b->label;
  b->label = sender_data(s);
  b->plan->owns_resources = true;
  add_body(b, s, s->children[0]);
  b->label = outer;
}

static void add_with(builder *b, const cx_sender *s) {
  environment *inner = builder_alloc(b, sizeof *inner);
  if (!inner) return;
  *inner = *(const environment *)sender_data(s);
  inner->outer = b->environment;
  b->environment = inner;
  b->plan->owns_resources = true;
  add_body(b, s, s->children[0]);
  b->environment = inner->outer;
  /* Neighbouring functions share one cx_call, so an empty body parts the last one inside from the next outside. */
  if (b->status == CX_OK) step_at(b, emit(b, STEP_BODY, s))->jump = 1;
}

static void add_on(builder *b, const cx_sender *s) {
  cx_scheduler *const entered_on = b->scheduler;
  add_move(b, s, s->scheduler, false);
  add_body(b, s, s->children[0]);
  if (s->kind == SENDER_ON) add_move(b, s, entered_on, true);
}

/* Returns -1 if no tool is attached; a region then has no steps. */
__attribute__((noinline)) static int32_t open_region(builder *b, const cx_sender *s) {
  if (!(b->tracing & TRACE_EVENTS)) return -1;
  const int32_t opener = emit_with_state(b, STEP_REGION, s);
  if ((b->tracing & TRACE_IN_TURN) && s->kind != SENDER_THEN && s->kind != SENDER_BULK)
    step_at(b, opener)->flags |= STEP_TAKES_TURNS;
  return opener;
}

static void close_region(builder *b, int32_t opener) {
  if (opener >= 0) close_with(b, STEP_REGION_END, opener);
}

__attribute__((always_inline)) static inline void add_leaf(builder *b, const cx_sender *s) {
  switch (s->kind) {
  case SENDER_SCHEDULE: add_move(b, s, s->scheduler, false); s = cx_just(); /* fall through */
  case SENDER_JUST:
    emit(b, STEP_JUST, s);
    send(b, &s->sends);
    break;
  case SENDER_JUST_ERROR:
    emit_with_state(b, STEP_JUST_ERROR, s);
    send(b, NULL);
    break;
  case SENDER_JUST_STOPPED:
    emit(b, STEP_JUST_STOPPED, s);
    send(b, NULL);
    break;
  case SENDER_FORWARD:
    emit(b, STEP_FORWARD, s);
    send(b, b->values);
    break;
  case SENDER_ITERATION:
    if (b->loops == 0) builder_blame(b, s, error_set(b->err, CX_ERR_INVALID, "it is not inside a loop"));
    emit(b, STEP_ITERATION, s);
    send(b, &round_shape);
    break;
  case SENDER_CONTINUES_ON: add_move(b, s, s->scheduler, true); break;
  case SENDER_BULK:
    if (scheduler_is_device(b->scheduler) && !b->context->only_inspected)
      builder_blame(b, s,
                    error_set(b->err, CX_ERR_INVALID,
                              "a host function cannot run on %s; use CX_FOR, or cx_on a CPU scheduler",
                              b->scheduler->name));
    emit_with_state(b, STEP_BULK, s);
    break;
  case SENDER_ASYNC:
    emit_with_state(b, STEP_ASYNC, s);
    send(b, NULL);
    break;
  case SENDER_POLLED:
    emit_with_state(b, STEP_POLLED, s);
    if (sender_polled(s)->maps_values) send(b, b->values);
    break;
  case SENDER_FOREIGN:
    emit(b, STEP_FOREIGN, s);
    b->has_segments |= scheduler_is_device(b->scheduler);
    break;
  case SENDER_DELAY: emit_with_state(b, STEP_DELAY, s); break;
  case SENDER_INTO: add_into(b, s); break;
  case SENDER_COPY:
    emit(b, STEP_COPY, s);
    b->has_segments = true;
    break;
  case SENDER_KERNEL: add_kernel(b, s); break;
  case SENDER_PUSH_REGION: check_push(b, s, open_region(b, s)); break;
  case SENDER_POP_REGION: close_region(b, check_pop(b, s)); break;
  default: break;
  }
}

__attribute__((noinline)) static void add_nested(builder *b, const cx_sender *s) {
  switch (s->kind) {
  case SENDER_OWNING: b->plan->owns_resources = true; /* fall through */
  case SENDER_GROUP: add_body(b, s, s->children[0]); break;
  case SENDER_LABEL: add_labelled(b, s); break;
  case SENDER_WITH: add_with(b, s); break;
  case SENDER_STARTS_ON:
  case SENDER_ON: add_on(b, s); break;
  case SENDER_DEFER: add_deferred(b, s); break;
  case SENDER_AWAIT: add_await(b, s); break;
  case SENDER_WHEN_ALL:
  case SENDER_DAG:
  case SENDER_WHEN_ANY: add_fork(b, s); break;
  case SENDER_IF: add_if(b, s); break;
  case SENDER_FINALLY: add_finally(b, s); break;
  case SENDER_STOPPABLE: add_stoppable(b, s); break;
  default: add_loop(b, s);
  }
}

/* A leaf that a tool wants to see gets a region of its own. */
__attribute__((cold, noinline)) static void add_traced_leaf(builder *b, const cx_sender *s) {
  const bool timed =
      (b->tracing & TRACE_TIMES) && (s->kind == SENDER_THEN || s->kind == SENDER_BULK || s->kind == SENDER_COPY);
  const bool in_turn =
      (b->tracing & TRACE_IN_TURN) && (s->kind == SENDER_KERNEL || s->kind == SENDER_COPY || s->kind == SENDER_FOREIGN);
  const int32_t opener = timed || in_turn ? open_region(b, s) : -1;
  if (s->kind == SENDER_THEN) add_function(b, STEP_THEN, s);
  else add_leaf(b, s);
  close_region(b, opener);
}

static void add_single(builder *b, const cx_sender *s) {
  if (s->child_count == 0 && s->kind != SENDER_DEFER && s->kind != SENDER_AWAIT) {
    if (b->tracing) add_traced_leaf(b, s);
    else add_leaf(b, s);
  } else if (b->depth == MOST_DEPTH) {
    builder_blame(b, s, error_set(b->err, CX_ERR_LIMIT, "steps other than pipes may nest %d deep", MOST_DEPTH));
  } else {
    ++b->depth;
    add_nested(b, s);
    --b->depth;
  }
}

static inline void add_unpiped(builder *b, const cx_sender *s) {
  if (s->kind == b->plain_then) add_function(b, STEP_THEN, s);
  else if (s->kind == SENDER_LET) add_function(b, STEP_LET, s);
  else add_single(b, s);
}

static void add_pipe(builder *b, const cx_sender *s) {
  open_pipe shallow[SHALLOW_PIPES];
  open_pipe *outer = shallow;
  size_t capacity = SHALLOW_PIPES;
  size_t open = 0;
  open_pipe current = {s->children, s->children + s->child_count};
  while (b->status == CX_OK) {
    if (current.next == current.end) {
      if (open == 0) return;
      current = outer[--open];
    }
    s = *current.next++;
    if (s->kind != SENDER_PIPE) {
      add_unpiped(b, s);
      continue;
    }
    if (current.next < current.end) {
      if (open == capacity) {
        open_pipe *larger = builder_alloc(b, (capacity *= 2) * sizeof *outer);
        if (!larger) return;
        outer = memcpy(larger, outer, open * sizeof *outer);
      }
      outer[open++] = current;
    }
    current = (open_pipe){s->children, s->children + s->child_count};
  }
}

static inline void add(builder *b, const cx_sender *s) {
  if (b->status != CX_OK) return;
  if (s->kind == b->plain_then || s->kind == SENDER_LET) {
    add_unpiped(b, s);
    return;
  }
  if (s->kind == SENDER_PIPE) add_pipe(b, s);
  else add_single(b, s);
  if (b->region) check_all_popped(b);
}

void flatten(builder *b, const cx_sender *work) {
  reserve(b, work);
  add(b, work);
  if (b->status == CX_OK) emit(b, STEP_END, work);
}
