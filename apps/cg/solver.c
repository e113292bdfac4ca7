#include "cg/solver.h"

#include "common/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_BUFFERS = 16,
  MOST_EXPONENT = 1000,        /* a scale and its inverse are both normal doubles */
  ENTRIES_PER_SHOW = 1 << 24,  /* progress is published after about this much work, */
  MOST_ROUNDS_PER_SHOW = 1024, /* or after this many iterations: either way a rare write to the host */
};

struct cg_solver {
  cx_scheduler *scheduler; /* the buffers keep it alive */
  cg_system system;
  cx_op *op;
  int x_exponent; /* the solution is the device's x times 2 to this power */
  void *buffers[MOST_BUFFERS];
  size_t buffer_count;
  bool out_of_memory;
  bool copies_progress; /* which then lies in device memory */
};

/* ---- Memory ---- */

static void *own(cg_solver *solver, void *buffer) {
  solver->buffers[solver->buffer_count++] = buffer;
  if (!buffer) solver->out_of_memory = true;
  return buffer;
}

static void *new_array(cg_solver *solver, size_t count, size_t size) {
  return own(solver, cx_alloc(solver->scheduler, count * size));
}

static void *new_cell(cg_solver *solver, size_t size) {
  return solver->copies_progress ? new_array(solver, 1, size) : own(solver, cx_alloc_host(solver->scheduler, size));
}

static cx_status allocate(cg_solver *solver, const csr_matrix *a, const cg_options *options, cx_error *err) {
  cg_system *s = &solver->system;
  size_t n = (size_t)a->n, entries = (size_t)a->row_start[n];
  s->n = a->n;
  s->lanes = csr_lanes_for_a_row(a);
  s->row_start = new_array(solver, n + 1, sizeof *s->row_start);
  s->columns = new_array(solver, entries, sizeof *s->columns);
  s->values = new_array(solver, entries, sizeof *s->values);
  s->b = new_array(solver, n, sizeof *s->b);
  s->x = new_array(solver, n, sizeof *s->x);
  s->r = new_array(solver, n, sizeof *s->r);
  s->p = new_array(solver, n, sizeof *s->p);
  s->ap = new_array(solver, n, sizeof *s->ap);
  s->state = new_array(solver, 1, sizeof *s->state);
  if (options->jacobi) {
    s->diagonal = new_array(solver, n, sizeof *s->diagonal);
    s->z = new_array(solver, n, sizeof *s->z);
  }
  if (options->track_progress) {
    /* On opencl the host may not read what running kernels write, but a copy gets its turn between their rounds. */
    solver->copies_progress = strcmp(cx_scheduler_name(solver->scheduler), "opencl") == 0;
    s->shown_iterations = new_cell(solver, sizeof *s->shown_iterations);
    s->shown_residual = new_cell(solver, sizeof *s->shown_residual);
    s->show_every = 1 + ENTRIES_PER_SHOW / ((int64_t)entries + ENTRIES_PER_SHOW / MOST_ROUNDS_PER_SHOW);
  }
  if (!solver->out_of_memory) return CX_OK;
  return FAIL(err, CX_ERR_NO_MEMORY, "%s has no memory for a system of %zu unknowns and %zu entries",
              cx_scheduler_name(solver->scheduler), n, entries);
}

/* ---- Scaling. A and b are brought near 1, so that dot products stay in range. Powers of two round nothing. ---- */

static int exponent_of(double magnitude) {
  int exponent = magnitude > 0 ? ilogb(magnitude) : 0;
  if (exponent > MOST_EXPONENT) return MOST_EXPONENT;
  return exponent < -MOST_EXPONENT ? -MOST_EXPONENT : exponent;
}

static int vector_exponent(const double *v, int32_t n) {
  double largest = 0;
  for (int32_t i = 0; i < n; ++i) largest = fmax(largest, fabs(v[i]));
  return exponent_of(largest);
}

/* The diagonal of a positive definite matrix bounds its other entries. Both of its ends must survive. */
static int matrix_exponent(const csr_matrix *a) {
  double smallest = INFINITY, largest = 0;
  for (int32_t i = 0; i < a->n; ++i) {
    double magnitude = fabs(csr_at(a, i, i));
    smallest = fmin(smallest, magnitude);
    largest = fmax(largest, magnitude);
  }
  return (exponent_of(smallest) + exponent_of(largest)) / 2;
}

CX_FOR_KERNEL(scale, (i), ((double *, v), (double, factor)), { v[i] *= factor; })

CX_FOR_KERNEL(find_diagonal, (i),
              ((const int32_t *, row_start), (const int32_t *, columns), (const double *, values),
               (double *, diagonal)),
              {
                diagonal[i] = 0;
                for (int32_t k = row_start[i]; k < row_start[i + 1]; ++k)
                  if (columns[k] == i) diagonal[i] = values[k];
              })

static cx_status upload(cg_solver *solver, const csr_matrix *a, const double *b, cx_error *err) {
  const cg_system *s = &solver->system;
  size_t n = (size_t)a->n, entries = (size_t)a->row_start[n];
  int a_exponent = matrix_exponent(a), b_exponent = vector_exponent(b, a->n);
  solver->x_exponent = b_exponent - a_exponent;

  /* A solve that is stopped before it begins leaves this state, and x = 0. */
  const cg_state untouched = {.rr = 1, .bb = 1, .outcome = CG_RUNNING};
  cx_sender *work = cx_pipe(cx_copy(s->row_start, a->row_start, (n + 1) * sizeof *s->row_start),
                            cx_copy(s->columns, a->columns, entries * sizeof *s->columns),
                            cx_copy(s->values, a->values, entries * sizeof *s->values),
                            cx_copy(s->b, b, n * sizeof *s->b), cx_copy(s->state, &untouched, sizeof untouched),
                            CX_FOR(scale, cx_range1((int64_t)entries), .v = s->values, .factor = ldexp(1, -a_exponent)),
                            CX_FOR(scale, cx_range1(s->n), .v = s->b, .factor = ldexp(1, -b_exponent)));
  if (s->diagonal)
    work = cx_pipe(work, CX_FOR(find_diagonal, cx_range1(s->n), .row_start = s->row_start, .columns = s->columns,
                                .values = s->values, .diagonal = s->diagonal));
  return cx_run(solver->scheduler, work, err);
}

/* ---- The solver ---- */

static cx_status reset_progress(const cg_solver *solver, cx_error *err) {
  const cg_system *s = &solver->system;
  if (!s->shown_iterations) return CX_OK;
  const int64_t none = 0;
  double one = 1;
  if (solver->copies_progress)
    return cx_run(
        solver->scheduler,
        cx_pipe(cx_copy(s->shown_iterations, &none, sizeof none), cx_copy(s->shown_residual, &one, sizeof one)), err);
  __atomic_store_n(s->shown_iterations, none, __ATOMIC_RELAXED);
  __atomic_store(s->shown_residual, &one, __ATOMIC_RELAXED);
  return CX_OK;
}

cg_solver *cg_create(cx_scheduler *scheduler, const csr_matrix *a, const double *b, const cg_options *options,
                     cx_error *err) {
  cg_solver *solver = calloc(1, sizeof *solver);
  if (!solver) {
    describe_error(err, CX_ERR_NO_MEMORY, "no memory for a solver");
    return NULL;
  }
  solver->scheduler = scheduler;
  if (allocate(solver, a, options, err) == CX_OK && upload(solver, a, b, err) == CX_OK &&
      reset_progress(solver, err) == CX_OK) {
    cx_sender *work =
        cx_starts_on(scheduler, cg_pipeline(&solver->system, options->tolerance, options->max_iterations));
    solver->op = cx_connect(options->stop ? cx_stoppable(options->stop, work) : work, NULL, err);
  }
  if (solver->op) return solver;
  cg_destroy(solver);
  return NULL;
}

cx_status cg_solve(cg_solver *solver, cx_error *err) {
  const cx_status status = reset_progress(solver, err);
  if (status != CX_OK) return status;
  if (cx_start(solver->op) != CX_OK) return FAIL(err, CX_ERR_INVALID, "the solver is already running");
  return cx_wait(solver->op, err);
}

static cx_status fetch_solution(cg_solver *solver, cg_result *result, double *x, cx_error *err) {
  const cg_system *s = &solver->system;
  cx_status status = cx_run(solver->scheduler, cx_copy(x, s->x, (size_t)s->n * sizeof *x), err);
  for (int64_t i = 0; status == CX_OK && i < s->n; ++i) {
    x[i] = result->iterations > 0 ? ldexp(x[i], solver->x_exponent) : 0;
    if (!isfinite(x[i])) result->outcome = CG_NOT_FINITE;
  }
  return status;
}

cx_status cg_fetch(cg_solver *solver, cg_result *result, double *x, cx_error *err) {
  cg_state state = {0};
  cx_status status = cx_run(solver->scheduler, cx_copy(&state, solver->system.state, sizeof state), err);
  if (status != CX_OK) return status;
  *result = (cg_result){state.outcome, state.iterations, state.bb > 0 ? sqrt(state.rr / state.bb) : 0};
  return x ? fetch_solution(solver, result, x, err) : CX_OK;
}

cg_result cg_peek(const cg_solver *solver) {
  const cg_system *s = &solver->system;
  int64_t iterations = 0;
  double squared = 1;
  if (solver->copies_progress) { /* if that fails, so does the solve, which says why */
    (void)cx_run(solver->scheduler,
                 cx_pipe(cx_copy(&iterations, s->shown_iterations, sizeof iterations),
                         cx_copy(&squared, s->shown_residual, sizeof squared)),
                 NULL);
  } else {
    __atomic_load(s->shown_residual, &squared, __ATOMIC_RELAXED);
    iterations = __atomic_load_n(s->shown_iterations, __ATOMIC_RELAXED);
  }
  return (cg_result){CG_RUNNING, iterations, sqrt(squared)};
}

const cx_op *cg_operation(const cg_solver *solver) { return solver->op; }

void cg_destroy(cg_solver *solver) {
  if (!solver) return;
  cx_op_destroy(solver->op);
  for (size_t k = 0; k < solver->buffer_count; ++k) cx_free(solver->buffers[k]);
  free(solver);
}
