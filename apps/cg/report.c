#include "cg/report.h"

#include "common/program.h"

#include <inttypes.h>
#include <math.h>

/* Rounding parts the true residual from the recurrence. It may pass the tolerance by this factor. */
static const double drift_allowed = 10;

static const char *const verdict_names[] = {
    [VERDICT_CONVERGED] = "converged", [VERDICT_OUT_OF_ITERATIONS] = "iteration limit",
    [VERDICT_STAGNATED] = "stagnated", [VERDICT_NOT_POSITIVE_DEFINITE] = "not positive definite",
    [VERDICT_OVERFLOW] = "overflow",   [VERDICT_INTERRUPTED] = "interrupted",
};

cg_verdict cg_judge(const cg_report *report) {
  double tolerance = report->options.tolerance;
  switch (report->result.outcome) {
  case CG_CONVERGED: return report->residual <= drift_allowed * tolerance ? VERDICT_CONVERGED : VERDICT_STAGNATED;
  case CG_OUT_OF_ITERATIONS: return report->residual <= tolerance ? VERDICT_CONVERGED : VERDICT_OUT_OF_ITERATIONS;
  case CG_NOT_POSITIVE_DEFINITE: return VERDICT_NOT_POSITIVE_DEFINITE;
  case CG_NOT_FINITE: return VERDICT_OVERFLOW;
  default: return VERDICT_INTERRUPTED;
  }
}

static double seconds_per_iteration(const cg_report *r) {
  return r->result.iterations > 0 ? r->seconds / (double)r->result.iterations : 0;
}

static const char *preconditioner(const cg_report *r) { return r->options.jacobi ? "jacobi" : "none"; }

static void print_json(const cg_report *r, cg_verdict verdict) {
  printf("{\"scheduler\": \"%s\", \"preconditioner\": \"%s\", \"status\": \"%s\", \"converged\": %s", r->scheduler,
         preconditioner(r), verdict_names[verdict], verdict == VERDICT_CONVERGED ? "true" : "false");
  json_number("unknowns", r->matrix->n);
  json_number("nonzeros", r->matrix->row_start[r->matrix->n]);
  json_number("iterations", (double)r->result.iterations);
  json_number("residual", r->residual);
  json_number("tolerance", r->options.tolerance);
  json_number("seconds", r->seconds);
  json_number("seconds_per_iteration", seconds_per_iteration(r));
  puts("}");
}

static void print_text(const cg_report *r, cg_verdict verdict) {
  printf("matrix          %d unknowns, %d non-zeros\n", r->matrix->n, r->matrix->row_start[r->matrix->n]);
  printf("scheduler       %s\n", r->scheduler);
  printf("preconditioner  %s\n", preconditioner(r));
  printf("status          %s\n", verdict_names[verdict]);
  printf("iterations      %" PRId64 "\n", r->result.iterations);
  printf("residual        %.3e (|b - Ax| / |b|, from x)\n", r->residual);
  printf("time            %.3g s, %.2f us per iteration\n", r->seconds, 1e6 * seconds_per_iteration(r));
}

static void explain_indefinite(const cg_report *r) {
  if (r->bad_row)
    program_say("the matrix is not positive definite: its diagonal entry (%d, %d) is %g", r->bad_row, r->bad_row,
                csr_at(r->matrix, r->bad_row - 1, r->bad_row - 1));
  else
    program_say("the matrix is not positive definite: iteration %" PRId64 " found a direction p with p'Ap <= 0",
                r->result.iterations + 1);
}

static void explain(const cg_report *r, cg_verdict verdict) {
  switch (verdict) {
  case VERDICT_CONVERGED: break;
  case VERDICT_OUT_OF_ITERATIONS:
    program_say("did not converge in %" PRId64 " iterations: the residual is %.3g and the tolerance %g; raise "
                "--max-iter or --tol",
                r->result.iterations, r->residual, r->options.tolerance);
    break;
  case VERDICT_STAGNATED:
    program_say("did not converge: the recurrence reached %.3g, but rounding holds the true residual at %.3g, above "
                "the tolerance %g; raise --tol",
                r->result.residual, r->residual, r->options.tolerance);
    break;
  case VERDICT_NOT_POSITIVE_DEFINITE: explain_indefinite(r); break;
  case VERDICT_OVERFLOW:
    program_say("did not converge: the numbers overflowed; the matrix is nearly singular, or x is beyond the range of "
                "a double");
    break;
  case VERDICT_INTERRUPTED: program_say("interrupted after %" PRId64 " iterations", r->result.iterations); break;
  }
}

void cg_print_report(const cg_report *report, bool json) {
  cg_verdict verdict = cg_judge(report);
  if (json) print_json(report, verdict);
  else print_text(report, verdict);
  explain(report, verdict);
}
