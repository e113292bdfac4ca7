/* What cexec-cg tells its user about a solve. */
#ifndef APPS_CG_REPORT_H
#define APPS_CG_REPORT_H

#include "cg/solver.h"

typedef enum cg_verdict {
  VERDICT_CONVERGED,
  VERDICT_OUT_OF_ITERATIONS,
  VERDICT_STAGNATED, /**< the recurrence met the tolerance, and the true residual is far from it */
  VERDICT_NOT_POSITIVE_DEFINITE,
  VERDICT_OVERFLOW,
  VERDICT_INTERRUPTED,
} cg_verdict;

typedef struct cg_report {
  const char *scheduler;
  const csr_matrix *matrix;
  cg_options options;
  cg_result result;
  double residual; /**< the true one */
  double seconds;
  int32_t bad_row; /**< from 1: the first whose diagonal entry is not positive, or 0 */
} cg_report;

cg_verdict cg_judge(const cg_report *report);

/** The figures go to the standard output, and the reason for a failure to the standard error. */
void cg_print_report(const cg_report *report, bool json);

#endif
