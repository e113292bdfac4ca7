/* cexec-cg: solves a sparse symmetric positive definite system. The algorithm is in pipeline.c. */
#include "cg/mtx/mtx.h"
#include "cg/report.h"
#include "common/error.h"
#include "common/options.h"
#include "common/output.h"
#include "common/program.h"
#include "common/progress.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_POISSON_SIDE = 256, DEFAULT_ITERATIONS_PER_UNKNOWN = 10, NOT_GIVEN = -1 };

typedef struct settings {
  const char *matrix, *rhs, *precond, *scheduler, *output, *explain;
  int64_t poisson, max_iterations;
  double tolerance;
  bool json;
} settings;

typedef struct job {
  cx_scheduler *scheduler;
  cx_stop_source *stop;
  csr_matrix a;
  double *b, *x;
  cg_solver *solver;
  cg_report report;
} job;

/* ---- The command line ---- */

static cx_status parse(settings *set, int argc, char **argv, cx_error *err) {
  *set = (settings){.precond = "jacobi", .poisson = NOT_GIVEN, .max_iterations = NOT_GIVEN, .tolerance = 1e-8};
  const option_spec options[] = {
      {"poisson", "N", "solve Poisson's equation on an N x N grid (256)", .count = &set->poisson, .least = 1},
      {"rhs", "FILE", "b: Matrix Market, or a plain column (A times ones)", .text = &set->rhs},
      {"precond", "jacobi|none", "the preconditioner (jacobi)", .text = &set->precond},
      {"tol", "T", "stop when |b - Ax| / |b| is below T (1e-8)", .real = &set->tolerance},
      {"max-iter", "N", "give up after N iterations (10 per unknown)", .count = &set->max_iterations},
      {"scheduler", "SPEC", "cuda, threads, serial, ... (the best present)", .text = &set->scheduler},
      {"output", "FILE", "write x as a Matrix Market array", .text = &set->output},
      {"json", NULL, "print the report as one JSON object", .flag = &set->json},
      {"explain", "text|dot", "print the plan, and do not run it", .text = &set->explain, .implied = "text"},
      {0}};
  const command_spec command = {"Usage: cexec-cg [MATRIX.mtx] [OPTION]...\n"
                                "Solves Ax = b by conjugate gradients. A is symmetric positive definite, from a\n"
                                "Matrix Market file (- is the standard input), or else a Poisson problem.\n"
                                "A file may be packed as .gz, .bz2, .xz, .zip or .tar.gz.",
                                "Exit status: 0 converged; 1 did not converge, or not positive definite;\n"
                                "2 bad input, or could not run; 130 interrupted.",
                                options, &set->matrix};
  return options_parse(&command, argc, argv, err);
}

static cx_status check_settings(const settings *set, cx_error *err) {
  if (set->matrix && set->poisson != NOT_GIVEN)
    return FAIL(err, CX_ERR_INVALID, "give either a matrix file ('%s') or --poisson, not both", set->matrix);
  if (set->matrix && set->rhs && strcmp(set->matrix, "-") == 0 && strcmp(set->rhs, "-") == 0)
    return FAIL(err, CX_ERR_INVALID, "the matrix and --rhs cannot both come from the standard input");
  if (strcmp(set->precond, "jacobi") != 0 && strcmp(set->precond, "none") != 0)
    return FAIL(err, CX_ERR_INVALID, "--precond is jacobi or none, not '%s'", set->precond);
  if (is_same_file(set->output, set->matrix) || is_same_file(set->output, set->rhs))
    return FAIL(err, CX_ERR_INVALID, "--output would overwrite the input file %s", set->output);
  return set->output ? output_check(set->output, err) : CX_OK;
}

/* ---- The system ---- */

static cx_status load_matrix(const settings *set, csr_matrix *a, cx_error *err) {
  if (!set->matrix) return csr_poisson(a, set->poisson == NOT_GIVEN ? DEFAULT_POISSON_SIDE : set->poisson, err);
  bool was_full;
  cx_status status = mtx_read_matrix(set->matrix, a, &was_full, err);
  if (was_full) program_say("note: %s is called symmetric but holds both triangles; each counts once", set->matrix);
  return status;
}

static cx_status load_rhs(const settings *set, job *j, cx_error *err) {
  j->b = calloc((size_t)j->a.n, sizeof *j->b);
  j->x = calloc((size_t)j->a.n, sizeof *j->x);
  if (!j->b || !j->x) return FAIL(err, CX_ERR_NO_MEMORY, "no memory for vectors of %d unknowns", j->a.n);
  if (set->rhs) return mtx_read_vector(set->rhs, j->b, j->a.n, err);

  csr_row_sums(&j->a, j->b);
  bool all_zero = true;
  for (int32_t i = 0; i < j->a.n; ++i) {
    if (!isfinite(j->b[i]))
      return FAIL(err, CX_ERR_LIMIT, "the sum of row %d overflows, so b cannot be A times ones; give --rhs", i + 1);
    all_zero &= j->b[i] == 0;
  }
  if (all_zero) program_say("note: every row sums to 0, so the matrix is singular and the default b is 0; give --rhs");
  return CX_OK;
}

static int32_t first_bad_diagonal(const csr_matrix *a) {
  for (int32_t i = 0; i < a->n; ++i)
    if (csr_at(a, i, i) <= 0) return i + 1;
  return 0;
}

/* ---- Solving ---- */

static void describe_progress(char *line, size_t size, void *user) {
  const job *j = user;
  cg_result now = cg_peek(j->solver);
  snprintf(line, size, "iteration %" PRId64 ", residual %.2e, tolerance %g", now.iterations, now.residual,
           j->report.options.tolerance);
}

static cx_status iterate(const settings *set, job *j, cx_error *err) {
  j->solver = cg_create(j->scheduler, &j->a, j->b, &j->report.options, err);
  if (!j->solver) return err->code;
  if (set->explain) return program_explain(cg_operation(j->solver), set->explain, err);
  progress line = {.describe = describe_progress, .user = j};
  if (j->report.options.track_progress) progress_begin(&line);
  double start = program_seconds();
  cx_status status = cg_solve(j->solver, err);
  j->report.seconds = program_seconds() - start;
  progress_end(&line);
  return status == CX_OK || status == CX_STOPPED ? cg_fetch(j->solver, &j->report.result, j->x, err) : status;
}

static cx_status solve(const settings *set, job *j, cx_error *err) {
  int64_t most = set->max_iterations;
  if (most == NOT_GIVEN) most = DEFAULT_ITERATIONS_PER_UNKNOWN * (int64_t)j->a.n;
  j->report = (cg_report){.scheduler = cx_scheduler_name(j->scheduler),
                          .matrix = &j->a,
                          .options = {.jacobi = strcmp(set->precond, "jacobi") == 0,
                                      .tolerance = set->tolerance,
                                      .max_iterations = most,
                                      .stop = j->stop,
                                      .track_progress = progress_is_wanted()},
                          .bad_row = first_bad_diagonal(&j->a)};
  cx_status status = CX_OK;
  if (j->report.bad_row && !set->explain) j->report.result.outcome = CG_NOT_POSITIVE_DEFINITE;
  else status = iterate(set, j, err);
  j->report.residual = csr_relative_residual(&j->a, j->x, j->b);
  return status;
}

/* An x that missed the tolerance is still the best one known. After any other failure it means nothing. */
static int conclude(const settings *set, const job *j) {
  if (set->explain) return EXIT_SUCCESS;
  cg_print_report(&j->report, set->json);
  cg_verdict verdict = cg_judge(&j->report);
  bool usable = verdict == VERDICT_CONVERGED || verdict == VERDICT_OUT_OF_ITERATIONS || verdict == VERDICT_STAGNATED;
  cx_error err;
  if (set->output && usable && mtx_write_vector(set->output, j->x, j->a.n, &err) != CX_OK) return program_fail(&err);
  if (verdict == VERDICT_CONVERGED) return EXIT_SUCCESS;
  if (set->output) program_say(usable ? "%s holds the last iterate" : "%s was not written", set->output);
  return verdict == VERDICT_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_UNSOLVED;
}

/* Ctrl-C is caught only once the input is read. Until then it ends the process, even one that waits on a pipe. */
int main(int argc, char **argv) {
  setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive drops a member's name that the locale cannot spell */
  settings set;
  job j = {0};
  cx_error err;
  cx_status status = parse(&set, argc, argv, &err);
  if (status == CX_OK) status = check_settings(&set, &err);
  if (status == CX_OK) status = program_open_scheduler(set.scheduler, &j.scheduler, &err);
  if (status == CX_OK) status = load_matrix(&set, &j.a, &err);
  if (status == CX_OK) status = load_rhs(&set, &j, &err);
  if (status == CX_OK) status = program_catch_interrupt(&j.stop, &err);
  if (status == CX_OK) status = solve(&set, &j, &err);
  int code = program_finish(status == CX_OK ? conclude(&set, &j) : program_fail(&err));

  cg_destroy(j.solver);
  cx_stop_source_destroy(j.stop);
  cx_scheduler_close(j.scheduler);
  csr_destroy(&j.a);
  free(j.b);
  free(j.x);
  return code;
}
