/* Says what a plan will do, for cx_op_explain and CEXEC_EXPLAIN. */
#ifndef CEXEC_INSPECT_EXPLAIN_H
#define CEXEC_INSPECT_EXPLAIN_H

#include "plan/plan.h"

typedef enum explain_format { EXPLAIN_TEXT, EXPLAIN_DOT } explain_format;

/* `p` has been through plan_prepare. Fails without memory, or if `out` cannot be written. */
cx_status plan_explain(const plan *p, explain_format format, FILE *out);

#endif
