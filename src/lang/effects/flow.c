/* Follows statements. A jump leaves its path in a list, from which its label takes it. */
#include "lang/effects/effects.h"
#include "lang/effects/follower.h"

enum { MAX_UNROLLED_ROUNDS = 32, MAX_COUNTER_STEP = 1 << 15 };

static void follow_statements(follower *f, const stmt *list) {
  for (; list; list = list->next) follow_statement(f, list);
}

/* ---- Jumps ---- */

static void add_jump(follower *f, jump j) {
  jump *added = job_alloc(f->job, sizeof *added);
  *added = j;
  added->next = f->jumps;
  f->jumps = added;
}

static void jump_to(follower *f, const void *target) {
  if (f->here.guard != NO_TERM) add_jump(f, (jump){NULL, target, f->here, f->steps});
  f->here = (path){.guard = NO_TERM};
}

/* A jump into a loop is not followed. Nor is one backwards, which no label ever takes. */
static void arrive_at(follower *f, const void *target) {
  const jump *waiting = f->jumps;
  f->jumps = NULL;
  for (const jump *j = waiting; j; j = j->next) {
    take_steps(f, 1);
    if (j->target != target) add_jump(f, *j);
    else if (j->time < f->round_began) stop_following(f);
    else join_path(f, j->from);
  }
}

static void follow_if(follower *f, const stmt *s) {
  const path second = split_path(f, follow(f, s->value).whole.number);
  ++f->open_choices;
  follow_statements(f, s->body);
  const path first = f->here;
  f->here = second;
  if (s->otherwise) follow_statement(f, s->otherwise);
  --f->open_choices;
  join_path(f, first);
}

static void follow_switch(follower *f, const stmt *s) {
  const term_id value = follow(f, s->value).whole.number;
  for (const switch_case *c = s->cases; c; c = c->next) {
    const term_id wanted = c->high ? ANY_TERM : follow(f, c->low).whole.number;
    const path others = split_path(f, combine(f, TERM_EQUAL, value, wanted));
    jump_to(f, c->target);
    f->here = others;
  }
  jump_to(f, s->target);
}

/* ---- Loops ---- */

/* Of a loop that begins by leaving unless `variable < limit`, or the like. */
typedef struct counter {
  const symbol *variable;
  const expr *test;
  term_id start;
  int direction; /* 1 if it must grow to reach the limit, or -1 */
  term_id last;  /* this and the step are known once a round has been followed */
  int step;
} counter;

static formula read_counter(follower *f, const symbol *variable) {
  return read_object(f, object_of(f, variable, variable), constant_term(f, 0), variable->type);
}

static counter find_counter(follower *f, const stmt *first) {
  if (!first || first->kind != STMT_IF || first->otherwise || !first->body || first->body->kind != STMT_GOTO)
    return (counter){0};
  const expr *exit = first->value;
  if (exit->kind != EXPR_BINARY || exit->op != OP_EQUAL || exit->b->kind != EXPR_INTEGER || exit->b->integer)
    return (counter){0};
  const expr *test = exit->a;
  if (test->kind != EXPR_BINARY || !is_comparison(test->op) || test->op == OP_EQUAL || test->op == OP_UNEQUAL ||
      test->a->type->kind != TYPE_INTEGER || test->a->type->bits > 64)
    return (counter){0};
  const expr *read = test->a->kind == EXPR_CONVERT && !test->a->op ? test->a->a : test->a;
  if (read->kind != EXPR_LOAD || read->a->kind != EXPR_VARIABLE) return (counter){0};
  const symbol *variable = read->a->symbol;
  if (variable->kind == SYMBOL_STATIC || variable->type->kind != TYPE_INTEGER || variable->is_addressed)
    return (counter){0};
  return (counter){variable, test, read_counter(f, variable).whole.number,
                   .direction = test->op == '<' || test->op == OP_AT_MOST ? 1 : -1};
}

static bool is_strict(const counter *c) { return c->test->op == '<' || c->test->op == '>'; }

/* The last value that passes the test, whatever the counter is. */
static term_id last_value(follower *f, const counter *c) {
  const path before = copy_path(f, &f->here);
  const term_id object = object_of(f, c->variable, c->variable), zero = constant_term(f, 0);
  write_object(f, object, zero, (int64_t)c->variable->type->size, NULL, (formula){0});
  const findings earlier = findings_so_far(f);
  const term_id limit = follow(f, c->test->b).whole.number;
  forget_findings_since(f, earlier); /* the round itself evaluates the test */
  f->here = before;
  return plus(f, limit, is_strict(c) ? -c->direction : 0);
}

/* Whether it may take longer steps than 1, or meet its limit. A negative number would pass an unsigned test. */
static bool may_overshoot(const counter *c) {
  const ctype *type = c->variable->type;
  return !type->is_unsigned && type->bits >= 32 && type->bits <= 64 &&
         (c->direction > 0 || !c->test->a->type->is_unsigned);
}

/* Within this distance of 0, no step overflows. One that does need not be undefined, as in `k += 2L`. */
static int64_t safe_magnitude(const counter *c) {
  return may_overshoot(c) ? (INT64_MAX >> (64 - c->variable->type->bits)) - MAX_COUNTER_STEP : INT64_MAX;
}

/* Whether the counter has moved from `before` towards its limit, without wrapping round. */
static bool has_advanced(follower *f, counter *c, term_id before) {
  const ctype *type = c->variable->type;
  term now = term_at(f, read_counter(f, c->variable).whole.number);
  if (now.kind == TERM_WRAP && now.bits == type->bits && now.is_unsigned == type->is_unsigned) now = term_at(f, now.a);
  if (now.kind != TERM_SUM || now.a != before || term_at(f, now.b).kind != TERM_CONSTANT) return false;
  const int64_t step = term_at(f, now.b).value;
  if (step <= -MAX_COUNTER_STEP || step >= MAX_COUNTER_STEP) return false;
  c->step = (int)step;
  if (step == c->direction && is_strict(c) && are_compatible(type, c->test->a->type)) return true;
  return may_overshoot(c) && step * c->direction > 0;
}

/* Returns false if the counter does not behave as one. */
static bool follow_round(follower *f, const stmt *loop, counter *c) {
  f->round_began = ++f->steps;
  if (!c->variable) {
    follow_statements(f, loop->body);
    return true;
  }
  const term_id last = c->last = last_value(f, c);
  follow_statement(f, loop->body);
  const term_id range =
      make_term(f, (term){TERM_BETWEEN, 64, c->test->a->type->is_unsigned, c->direction > 0 ? c->start : last,
                          c->direction > 0 ? last : c->start, safe_magnitude(c)});
  write_object(f, object_of(f, c->variable, c->variable), constant_term(f, 0), (int64_t)c->variable->type->size,
               c->variable->type, (formula){.whole.number = range});
  const term_id before = read_counter(f, c->variable).whole.number;
  follow_statements(f, loop->body->next);
  return f->here.guard == NO_TERM || before == ANY_TERM || has_advanced(f, c, before);
}

static term_id distance_to(follower *f, const counter *c, term_id last) {
  return combine(f, TERM_SUM, c->direction > 0 ? last : c->start,
                 combine(f, TERM_PRODUCT, c->direction > 0 ? c->start : last, constant_term(f, -1)));
}

static void enter_summed_loop(follower *f, const stmt *loop) {
  if (!f->loops || f->loop_count == MAX_SUMMED_LOOPS) return;
  f->loops[f->loop_count] = (summed_loop){.outer = f->loop ? (int)(f->loop - f->loops) : -1,
                                          .round_cost = cost_of_statement(f->job, loop) / ROUNDS_OF_A_LOOP};
  f->loop = &f->loops[f->loop_count++];
}

static void leave_summed_loop(follower *f, const counter *c, summed_loop *outer) {
  if (f->loop != outer && c->variable) {
    f->loop->distance = distance_to(f, c, c->last);
    f->loop->step = c->step * c->direction;
  }
  f->loop = outer;
}

/* Follows one round that stands for all: whatever a round changes is forgotten, and the round is followed again. */
static void follow_any_round(follower *f, const stmt *loop) {
  counter c = find_counter(f, loop->body);
  f->here.is_inexact = true;
  path head = f->here;
  const jump *earlier_jumps = f->jumps;
  take_turn(f, loop, ANY_LATER_ROUND);
  summed_loop *outer = f->loop;
  enter_summed_loop(f, loop);
  const findings earlier = findings_so_far(f);
  for (bool is_settled = false; !is_settled;) {
    f->here = copy_path(f, &head);
    f->jumps = earlier_jumps;
    forget_findings_since(f, earlier);
    const bool counts = follow_round(f, loop, &c);
    if (!counts) c.variable = NULL;
    is_settled = counts && !widen_path(f, &head);
  }
  leave_summed_loop(f, &c, outer);
  f->here = (path){.guard = NO_TERM};
}

/* 0 unless the bounds are constants and few rounds lie between them. */
static int64_t rounds_to_unroll(follower *f, const stmt *loop) {
  const counter c = find_counter(f, loop->body);
  if (!c.variable || f->rounds_left < 2) return 0;
  const term known = term_at(f, distance_to(f, &c, last_value(f, &c)));
  const bool is_short = known.kind == TERM_CONSTANT && known.value >= 0 && known.value < MAX_UNROLLED_ROUNDS &&
                        known.value < f->rounds_left;
  return is_short ? known.value + 1 : 0;
}

static void follow_loop(follower *f, const stmt *loop) {
  if (f->here.guard == NO_TERM) return;
  const int64_t outer_round = f->round_began, outer_rounds_left = f->rounds_left, rounds = rounds_to_unroll(f, loop);
  if (rounds) f->rounds_left /= rounds;
  const int route = f->route;
  ++f->open_choices;
  for (int64_t round = 0; rounds && round <= rounds && f->here.guard != NO_TERM; ++round) {
    take_turn(f, loop, (int)round + 1);
    follow_round(f, loop, &(counter){0});
  }
  f->rounds_left = outer_rounds_left;
  ++f->long_loops;
  if (f->here.guard != NO_TERM) follow_any_round(f, loop);
  --f->long_loops;
  --f->open_choices;
  f->route = route;
  f->round_began = outer_round;
}

/* ---- Functions ---- */

static void follow_return(follower *f, const stmt *s) {
  const symbol *function = f->frame->function;
  if (s->value) {
    const formula value = follow(f, s->value);
    write_object(f, object_of(f, function, NULL), constant_term(f, 0), (int64_t)size_of(function->type->base),
                 function->type->base, value);
  }
  jump_to(f, function);
}

void follow_statement(follower *f, const stmt *s) {
  take_steps(f, 1);
  if (++f->job->depth > MAX_DEPTH) stop_following(f);
  if (!f->open_choices && !f->jumps) f->here.is_inexact = false;
  switch (s->kind) {
  case STMT_EXPRESSION: follow(f, s->value); break;
  case STMT_BLOCK: follow_statements(f, s->body); break;
  case STMT_IF: follow_if(f, s); break;
  case STMT_LOOP: follow_loop(f, s); break;
  case STMT_SWITCH: follow_switch(f, s); break;
  case STMT_LABEL: arrive_at(f, s->target); break;
  case STMT_GOTO: jump_to(f, s->target); break;
  case STMT_RETURN: follow_return(f, s); break;
  }
  --f->job->depth;
}

formula follow_body(follower *f, const symbol *function) {
  for (const call_frame *outer = f->frame; outer; outer = outer->caller)
    if (outer->function == function) stop_following(f);
  const call_frame frame = {f->frame, function};
  const jump *callers_jumps = f->jumps;
  const term_id guard = f->here.guard;
  f->frame = &frame;
  f->jumps = NULL;
  f->open_choices += callers_jumps != NULL;
  follow_statement(f, function->body);
  f->open_choices -= callers_jumps != NULL;
  arrive_at(f, function);
  if (f->jumps) stop_following(f);
  f->jumps = callers_jumps;
  f->frame = frame.caller;
  const formula result = read_object(f, object_of(f, function, NULL), constant_term(f, 0), function->type->base);
  if (f->here.guard != NO_TERM) f->here.guard = guard;
  return result;
}
