/* The meaning of each adaptor, and the places where a stop request is noticed. */
#include "interpreter.h"

static bool has_values(const flow *f) { return f->message.channel == VALUES; }
static moment later(moment a, moment b) { return a > b ? a : b; }

/* ---- Stops ---- */

static stop_token new_token(attempt *a, const stop_token *outer, request r) {
  return (stop_token){outer, r, ++a->last_token};
}

/* Set by the library, at a time that the record does not show. */
static stop_token token_set_after(attempt *a, const stop_token *outer, moment earliest) {
  return new_token(a, outer, (request){earliest, END_OF_TIME});
}

static bool is_surely_stopped(const stop_token *stop, const flow *f) {
  for (; stop; stop = stop->outer)
    if (stop->id == f->noticed || stop->request.ended < f->now) return true;
  return false;
}

/* The token whose request came first, or NULL if there never was one. */
static const stop_token *first_request(const stop_token *stop, int *requests) {
  const stop_token *first = NULL;
  for (*requests = 0; stop; stop = stop->outer) {
    if (stop->request.begun == END_OF_TIME) continue;
    if (!first || stop->request.begun < first->request.begun) first = stop;
    ++*requests;
  }
  return first;
}

typedef enum duty { MAY_NOTICE, MUST_NOTICE, WAITS_FOR_IT } duty;

/* Returns whether it turned values into a stop. */
static bool notice_stop(attempt *a, const stop_token *stop, flow *f, duty how) {
  int requests = 0;
  const stop_token *first = first_request(stop, &requests);
  if (!has_values(f) || !first) return false;
  const bool is_forced = how == WAITS_FOR_IT || (how == MUST_NOTICE && is_surely_stopped(stop, f));
  if (!is_forced && choose(a, 2) == 0) return false;
  f->message.channel = STOPPED;
  f->now = later(f->now, first->request.begun);
  if (requests == 1) f->noticed = first->id;
  return true;
}

static void maybe_wait_for_device(attempt *a, const stop_token *stop, flow *f) {
  if (f->device_busy && notice_stop(a, stop, f, MAY_NOTICE)) f->device_busy = false;
}

/* A move within one scheduler may lie inside a segment. */
static void move(attempt *a, int from, int to, const stop_token *stop, flow *f) {
  notice_stop(a, stop, f, from == to ? MAY_NOTICE : MUST_NOTICE);
}

/* ---- Forks ---- */

static flow run_branch(attempt *a, const step *s, const stop_token *stop, const flow *entry) {
  flow f = *entry;
  f.sent = false;
  interpret(a, s, stop, &f);
  maybe_wait_for_device(a, stop, &f);
  return f;
}

static void wait_for(flow *f, const flow *branch) {
  f->now = later(f->now, branch->now);
  f->device_busy |= branch->device_busy;
}

static void take_result(flow *f, const flow *branch) {
  f->message = branch->message;
  f->sent |= branch->sent;
}

/* Runs `first` undisturbed, and then the others, which its end asks to stop. If it is -1, none is disturbed. */
static void run_branches(attempt *a, const step *s, int first, const stop_token *stop, flow *f, flow *ends) {
  stop_token disturbed;
  if (first >= 0) {
    ends[first] = run_branch(a, s->children[first], stop, f);
    if (s->kind == STEP_WHEN_ALL && has_values(&ends[first]))
      reject(a, "branch %d of step %d sent values", first, s->id);
    disturbed = token_set_after(a, stop, ends[first].now);
    stop = &disturbed;
  }
  for (int b = 0; b < s->child_count; ++b) {
    if (b != first) ends[b] = run_branch(a, s->children[b], stop, f);
    if (first < 0 && !has_values(&ends[b])) reject(a, "branch %d of step %d sent no values", b, s->id);
  }
  for (int b = 0; b < s->child_count; ++b) wait_for(f, &ends[b]);
}

/* Which of several errors came first is not seen. */
static void take_any_error(attempt *a, const flow *ends, int count, flow *f) {
  const flow *errors[MOST_CHILDREN];
  int error_count = 0;
  for (int b = 0; b < count; ++b)
    if (ends[b].message.channel == ERROR) errors[error_count++] = &ends[b];
  if (error_count > 0) f->message = errors[choose(a, error_count)]->message;
}

static void join_values(const flow *ends, int count, flow *f) {
  flow joined = {0};
  for (const flow *end = ends; end < ends + count; ++end) {
    joined.sent |= end->sent;
    for (int k = 0; end->sent && k < end->message.count; ++k)
      joined.message.values[joined.message.count++] = end->message.values[k];
  }
  if (joined.sent) take_result(f, &joined);
}

static void when_all(attempt *a, const step *s, const stop_token *stop, flow *f) {
  flow ends[MOST_CHILDREN];
  const int first_to_fail = a->program->flavour == FLAVOUR_RACY ? choose(a, s->child_count + 1) - 1 : -1;
  run_branches(a, s, first_to_fail, stop, f, ends);
  if (a->rejected) return;
  if (first_to_fail < 0) join_values(ends, s->child_count, f);
  else f->message = ends[first_to_fail].message;
  if (f->message.channel == STOPPED) take_any_error(a, ends, s->child_count, f);
}

static void when_any(attempt *a, const step *s, const stop_token *stop, flow *f) {
  flow ends[MOST_CHILDREN];
  const int winner = choose(a, s->child_count);
  run_branches(a, s, winner, stop, f, ends);
  take_result(f, &ends[winner]);
}

static flow run_dag_step(attempt *a, const step *s, int b, const stop_token *stop, const flow *entry,
                         const flow *ends) {
  flow f = *entry;
  for (int from = 0; from < b; ++from) {
    if (!has_edge(s, from, b)) continue;
    wait_for(&f, &ends[from]);
    if (!has_values(&ends[from])) f.message.channel = STOPPED;
  }
  notice_stop(a, stop, &f, MAY_NOTICE);
  return has_values(&f) ? run_branch(a, s->children[b], stop, &f) : f;
}

/* The first step to fail, and those that it needs, run undisturbed. */
static void dag(attempt *a, const step *s, const stop_token *stop, flow *f) {
  flow ends[MOST_CHILDREN] = {0};
  const int first = a->program->flavour == FLAVOUR_RACY ? choose(a, s->child_count + 1) - 1 : -1;
  for (int b = 0; b < s->child_count; ++b) {
    if (first >= 0 && !leads_to(s, b, first)) continue;
    ends[b] = run_dag_step(a, s, b, stop, f, ends);
    if (has_values(&ends[b]) == (b == first)) reject(a, "step %d of graph %d ended on another channel", b, s->id);
  }
  if (a->rejected) return;
  if (first >= 0) {
    const stop_token disturbed = token_set_after(a, stop, ends[first].now);
    for (int b = 0; b < s->child_count; ++b)
      if (!leads_to(s, b, first)) ends[b] = run_dag_step(a, s, b, &disturbed, f, ends);
    f->message = ends[first].message;
  }
  for (int b = 0; b < s->child_count; ++b) wait_for(f, &ends[b]);
  if (f->message.channel == STOPPED) take_any_error(a, ends, s->child_count, f);
}

/* ---- Work with a life of its own ---- */

static flow run_apart(attempt *a, const step *s, moment start, request stop) {
  const stop_token token = new_token(a, NULL, stop);
  return run_branch(a, s, &token, &(flow){.now = start});
}

static request request_after(bool is_made, moment earliest) {
  return (request){is_made ? earliest : END_OF_TIME, END_OF_TIME};
}

static void scope(attempt *a, const step *s, flow *f) {
  const bool stopped_before = s->flag && a->call_count[s->id] > 0;
  interpret_call(a, s, f);
  const request stop = stopped_before ? (request){0, 0} : request_after(s->flag, f->now);
  flow ends[MOST_CHILDREN];
  for (int b = 0; b < s->child_count; ++b) ends[b] = run_apart(a, s->children[b], f->now, stop);
  for (int b = 0; b < s->child_count; ++b) wait_for(f, &ends[b]);
  take_any_error(a, ends, s->child_count, f);
}

static void future(attempt *a, const step *s, const stop_token *stop, flow *f) {
  interpret_call(a, s, f);
  const moment spawned = f->now;
  const bool leaves = notice_stop(a, stop, f, MAY_NOTICE);
  const flow work = run_apart(a, s->children[0], spawned, request_after(leaves, f->now));
  wait_for(f, &work);
  if (!leaves) take_result(f, &work);
}

static void run_split_body(attempt *a, int k) {
  split_state *split = &a->splits[k];
  split->has_run = true;
  split->was_stopped = a->program->flavour == FLAVOUR_RACY && choose(a, 2);
  split->result = run_apart(a, a->program->splits[k], a->seen->started[0], request_after(split->was_stopped, 0));
}

static void split_consumer(attempt *a, const step *s, const stop_token *stop, flow *f) {
  split_state *split = &a->splits[s->target];
  split->has_starter |= !is_surely_stopped(stop, f);
  if (notice_stop(a, stop, f, MAY_NOTICE)) {
    split->has_leaver = true;
    return;
  }
  if (!split->has_run) run_split_body(a, s->target);
  wait_for(f, &split->result);
  take_result(f, &split->result);
}

void settle_splits(attempt *a) {
  for (int k = 0; k < a->program->split_count; ++k) {
    const split_state *split = &a->splits[k];
    if (!split->has_run && split->has_starter && choose(a, 2)) run_split_body(a, k);
    if (split->has_run && !split->has_starter) reject(a, "split %d was started by a stopped consumer", k);
    if (split->was_stopped && !split->has_leaver) reject(a, "split %d was stopped, but no consumer left", k);
  }
}

/* ---- Sequences ---- */

static bool take_condition(flow *f) { return f->message.values[--f->message.count]; }

/* Returns whether the loop goes on. */
static bool run_round(attempt *a, const step *s, const stop_token *stop, flow *f) {
  const message incoming = f->message;
  interpret(a, s->children[0], stop, f);
  maybe_wait_for_device(a, stop, f);
  if (a->rejected || !has_values(f)) return false;
  if (s->kind == STEP_REPEAT_N) return a->round + 1 < s->number;
  if (s->kind == STEP_REPEAT_UNTIL) return !take_condition(f);
  if (!take_condition(f)) return false;
  f->message = incoming;
  interpret(a, s->children[1], stop, f);
  return has_values(f);
}

static void loop(attempt *a, const step *s, const stop_token *stop, flow *f) {
  const flow entry = *f;
  const int64_t outer_round = a->round;
  const uint64_t rounds = begin_sequence(a);
  bool goes_on = s->kind != STEP_REPEAT_N || s->number > 0;
  for (a->round = 0; goes_on; ++a->round) {
    const moment began = f->now;
    f->message = entry.message;
    /* A back end need not look in every round, but it cannot take a loop that calls a host function. */
    goes_on = run_round(a, s, stop, f) && !notice_stop(a, stop, f, f->now > began ? MUST_NOTICE : MAY_NOTICE);
    if (goes_on) reject_if_explored(a, rounds, a->round, f);
  }
  a->round = outer_round;
  f->sent = entry.sent || s->kind == STEP_REPEAT_UNTIL;
  if (has_values(f) && s->kind != STEP_REPEAT_UNTIL) f->message = entry.message;
}

static void finally(attempt *a, const step *s, flow *f) {
  flow cleanup = *f;
  send_values(&cleanup, 0, NULL);
  interpret(a, s->children[0], NULL, &cleanup);
  wait_for(f, &cleanup);
  if (!has_values(&cleanup) && f->message.channel != ERROR) f->message = cleanup.message;
}

static void let(attempt *a, const step *s, const stop_token *stop, flow *f) {
  interpret_call(a, s, f);
  if (!has_values(f)) send_values(f, 0, NULL);
  interpret(a, s->children[0], stop, f);
}

static void moving_step(attempt *a, const step *s, const stop_token *stop, flow *f) {
  if (s->kind == STEP_SCHEDULE) send_values(f, 0, NULL);
  move(a, s->scheduler, s->target, stop, f);
  if (s->child_count > 0 && has_values(f)) interpret(a, s->children[0], stop, f);
  if (s->kind == STEP_ON) move(a, s->last_scheduler, s->scheduler, stop, f);
}

static void stoppable(attempt *a, const step *s, const stop_token *stop, flow *f) {
  const stop_token token = new_token(a, stop, a->seen->requests[s->target]);
  interpret(a, s->children[0], &token, f);
  if (s != a->program->root) maybe_wait_for_device(a, &token, f);
}

static void branch(attempt *a, const step *s, const stop_token *stop, flow *f) {
  f->sent = true;
  interpret(a, s->children[take_condition(f) ? 0 : 1], stop, f);
}

static void fail(const step *s, flow *f) {
  f->message.channel = s->kind == STEP_JUST_ERROR ? ERROR : STOPPED;
  f->message.code = FIRST_ERROR_CODE + s->id;
}

static void forever(attempt *a, const step *s, const stop_token *stop, flow *f) {
  if (!notice_stop(a, stop, f, WAITS_FOR_IT)) reject(a, "step %d ended with no stop request", s->id);
}

static void enter(attempt *a, const step *s, const stop_token *stop, flow *f) {
  switch (s->kind) {
  case STEP_GROUP:
  case STEP_LABEL:
  case STEP_OWNING:
  case STEP_DEFER: interpret(a, s->children[0], stop, f); break;
  case STEP_STOPPABLE: stoppable(a, s, stop, f); break;
  case STEP_UNSTOPPABLE: interpret(a, s->children[0], NULL, f); break;
  case STEP_FINALLY: finally(a, s, f); break;
  case STEP_PASS: break;
  case STEP_FORWARD: f->sent = true; break;
  case STEP_JUST: send_values(f, s->sends, &s->number); break;
  case STEP_ITERATION: send_values(f, 1, &a->round); break;
  case STEP_JUST_ERROR:
  case STEP_JUST_STOPPED: fail(s, f); break;
  case STEP_SPLIT: split_consumer(a, s, stop, f); break;
  case STEP_SCHEDULE:
  case STEP_CONTINUES_ON:
  case STEP_STARTS_ON:
  case STEP_ON: moving_step(a, s, stop, f); break;
  case STEP_DELAY: notice_stop(a, stop, f, MUST_NOTICE); break;
  case STEP_FOREVER: forever(a, s, stop, f); break;
  case STEP_LET_VALUE:
  case STEP_LET_ERROR:
  case STEP_LET_STOPPED: let(a, s, stop, f); break;
  case STEP_SCOPE: scope(a, s, f); break;
  case STEP_FUTURE: future(a, s, stop, f); break;
  case STEP_WHEN_ALL: when_all(a, s, stop, f); break;
  case STEP_DAG: dag(a, s, stop, f); break;
  case STEP_WHEN_ANY: when_any(a, s, stop, f); break;
  case STEP_REPEAT_N:
  case STEP_REPEAT_WHILE:
  case STEP_REPEAT_UNTIL: loop(a, s, stop, f); break;
  case STEP_IF: branch(a, s, stop, f); break;
  default:
    if (s->kind >= STEP_KERNEL || s->kind == STEP_BULK) interpret_data(a, s, f);
    else interpret_host_function(a, s, f);
  }
  /* Its branch ends there if another has failed. */
  if (s->kind == STEP_KERNEL && s->kernel == KERNEL_checked) notice_stop(a, stop, f, MAY_NOTICE);
}

static bool is_entered_on(step_kind kind, channel incoming) {
  if (kind == STEP_UPON_ERROR || kind == STEP_LET_ERROR) return incoming == ERROR;
  if (kind == STEP_UPON_STOPPED || kind == STEP_LET_STOPPED) return incoming == STOPPED;
  return incoming == VALUES || kind == STEP_FINALLY;
}

static bool is_kernel(const step *s) { return s->kind >= STEP_KERNEL && s->kind <= STEP_KERNEL_TEST; }

/* The host never waits between two neighbouring kernels. */
static void sequence(attempt *a, const step *s, const stop_token *stop, flow *f) {
  const uint64_t steps = begin_sequence(a);
  for (int k = 0; k < s->child_count; ++k) {
    const step *next = s->children[k];
    if (k > 0 && is_kernel(s->children[k - 1]) && is_kernel(next) && has_values(f) && !a->rejected)
      enter(a, next, stop, f);
    else interpret(a, next, stop, f);
    reject_if_explored(a, steps, k, f);
  }
}

void interpret(attempt *a, const step *s, const stop_token *stop, flow *f) {
  if (a->rejected) return;
  if (s->kind == STEP_PIPE) {
    sequence(a, s, stop, f);
    return;
  }
  maybe_wait_for_device(a, stop, f);
  const int outer_token = a->last_token;
  if (is_entered_on(s->kind, f->message.channel)) enter(a, s, stop, f);
  a->last_token = outer_token;
  if (f->noticed > outer_token) f->noticed = 0;
}
