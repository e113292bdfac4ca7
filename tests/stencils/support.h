#ifndef TESTS_STENCILS_SUPPORT_H
#define TESTS_STENCILS_SUPPORT_H

#include "backend/scheduler.h"
#include "harness/harness.h"

#include <stdio.h>

/* Makes the scheduler tile even the smallest grid, as if each core had this much cache. */
static inline cx_scheduler *with_cache(cx_scheduler *s, int64_t bytes) {
  s->spec.tile_bytes = bytes;
  return s;
}

/* It lasts until the next call. */
static inline const char *plan_text(cx_op *op) {
  static char plan[1 << 14];
  FILE *out = fmemopen(plan, sizeof plan - 1, "w");
  CHECK(out);
  cx_op_explain(op, "text", out);
  fclose(out);
  return plan;
}

/* Runs `work`, and returns its plan_text. */
static inline const char *run_and_explain(cx_scheduler *s, cx_sender *work) {
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, work), NULL, &err);
  if (!op) FAIL("%s", err.message);
  const char *plan = plan_text(op);
  cx_start(op);
  CHECK_STATUS(cx_wait(op, &err), CX_OK, &err);
  cx_op_destroy(op);
  return plan;
}

#endif
