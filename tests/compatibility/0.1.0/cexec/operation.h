/* Running a sender. All functions are callable from any thread. */
#ifndef CEXEC_OPERATION_H
#define CEXEC_OPERATION_H

#include <cexec/status.h>

#include <stdio.h>

/** Runs `work` and waits for it. Takes `work`. The caller helps a pool with this work while it waits.
 *  Returns CX_OK, CX_STOPPED or the first error, described in `err`. */
CX_API_ cx_status cx_sync_wait(cx_sender *work, cx_error *err);

/** cx_sync_wait(cx_starts_on(s, work), err). */
CX_API_ cx_status cx_run(cx_scheduler *s, cx_sender *work, cx_error *err);

/** Exactly one function is called for each start, on the pipeline's last scheduler, after all its work has finished.
 *  Any function may be NULL. Each may restart or destroy the operation; either takes effect when it returns. */
typedef struct cx_receiver {
  size_t size; /**< sizeof(cx_receiver), so that it can grow */
  void (*set_value)(cx_call *call, void *user);
  void (*set_error)(const cx_error *error, void *user);
  void (*set_stopped)(void *user);
  void *user;
} cx_receiver;

/** Checks, plans and compiles `work`, and runs none of it. Takes `work`, also on failure.
 *  `receiver` is copied, and may be NULL. Returns NULL on failure. */
CX_API_ cx_op *cx_connect(cx_sender *work, const cx_receiver *receiver, cx_error *err);

/** Starts `op`, or starts it again after it has completed. Steps on `serial` run inside this call, but it never waits
 *  for a device or a pool. Returns CX_ERR_INVALID if `op` is running, unless the caller is its receiver. */
CX_API_ cx_status cx_start(cx_op *op);

/** Whether `op` has been started, has completed, and its receiver has returned. */
CX_API_ bool cx_is_done(cx_op *op);

/** Waits until `op` is done, through any restarts by its receiver, and returns its outcome.
 *  Returns CX_ERR_INVALID if `op` was never started, or if the caller is one of its own steps or its receiver. */
CX_API_ cx_status cx_wait(cx_op *op, cx_error *err);

/** Frees `op`. If it is running: stops it and waits. NULL is ignored. */
CX_API_ void cx_op_destroy(cx_op *op);

/** Describes the plan: steps, segments, how each is launched, and every host wait with its reason.
 *  `format` is "text", or "dot" for Graphviz. The wording is for people, and may change. */
CX_API_ cx_status cx_op_explain(const cx_op *op, const char *format, FILE *out);

#endif
