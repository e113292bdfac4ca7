/* A rough count of the instructions in one iteration. It decides how far a GPU's loop is unrolled, and which steps are
 * worth overlapping. */
#include "lang/effects/effects.h"

#include "lang/limits.h"

enum { COST_OF_DIVISION = 10, COST_OF_PRIMITIVE = 40, MAX_COST = 1 << 20, MAX_CALL_DEPTH = 8 };

typedef struct estimate {
  job *job;
  int64_t cost;
  int call_depth;
  int64_t *steps_left; /* the estimate stops when it is plainly large */
} estimate;

static int64_t cost_of(estimate sum, const stmt *s);

static int cost_of_primitive(const symbol *function) {
  const bool is_one_instruction =
      function &&
      token_is_among(function->name->t, "fabs fabsf fmin fminf fmax fmaxf fma fmaf copysign copysignf floor floorf "
                                        "ceil ceilf trunc truncf rint rintf memcpy cx_signbit cx_signbitf");
  return is_one_instruction ? 1 : COST_OF_PRIMITIVE;
}

int cost_of_operation(const expr *e) {
  if (e->kind == EXPR_CALL) return cost_of_primitive(direct_callee(e));
  if (e->kind == EXPR_BINARY && (e->op == '/' || e->op == '%') && e->b->kind != EXPR_INTEGER) return COST_OF_DIVISION;
  return e->kind == EXPR_BINARY || e->kind == EXPR_UNARY || e->kind == EXPR_DEREF || e->kind == EXPR_CHOICE;
}

static void add_expression(expr *e, void *context) {
  estimate *sum = context;
  if (--*sum->steps_left < 0) return;
  const symbol *function = e->kind == EXPR_CALL ? direct_callee(e) : NULL;
  if (function && function->body && sum->call_depth < MAX_CALL_DEPTH && sum->job->depth < MAX_NESTING)
    sum->cost += cost_of((estimate){sum->job, 0, sum->call_depth + 1, sum->steps_left}, function->body);
  else sum->cost += cost_of_operation(e);
}

static int64_t cost_of(estimate sum, const stmt *s) {
  sum.cost = 0;
  for (; s && *sum.steps_left > 0; s = s->otherwise) {
    visit_expressions(sum.job, &(stmt){STMT_EXPRESSION, .first = s->first, .value = s->value}, add_expression, &sum);
    for (const stmt *inner = s->body; inner; inner = inner->next)
      sum.cost += (s->kind == STMT_LOOP ? ROUNDS_OF_A_LOOP : 1) * cost_of(sum, inner);
  }
  return sum.cost < MAX_COST ? sum.cost : MAX_COST;
}

int cost_of_statement(job *j, const stmt *s) {
  int64_t steps_left = 1 << 14;
  const int64_t cost = cost_of((estimate){j, 0, 0, &steps_left}, s);
  return steps_left > 0 ? (int)cost : MAX_COST;
}

/* `cost` has ROUNDS_OF_A_LOOP for each loop, so this adds what the true rounds have more or less. */
double cost_with_rounds(const kernel_summary *summary, int cost, const affine *values, const index_box *box) {
  double total = cost, rounds_in_all[MAX_SUMMED_LOOPS];
  for (int k = 0; k < summary->loop_count; ++k) {
    const summed_loop *loop = &summary->loops[k];
    int64_t least = 0, greatest = 0;
    double rounds = values[loop->distance].kind == AFFINE_NONE ? 0 : ROUNDS_OF_A_LOOP;
    if (loop->step > 0 && affine_bounds(&values[loop->distance], box, &least, &greatest))
      rounds = greatest < 0 ? 0 : 1 + ((double)(least > 0 ? least : 0) + (double)greatest) / 2 / loop->step;
    const double entries = loop->outer < 0 ? 1 : rounds_in_all[loop->outer];
    rounds_in_all[k] = entries * rounds;
    total += entries * (rounds - ROUNDS_OF_A_LOOP) * loop->round_cost;
  }
  return total > 1 ? total : 1;
}
