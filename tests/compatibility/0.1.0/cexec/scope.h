/* Scopes: work that is started now and joined later. All functions are callable from any thread. */
#ifndef CEXEC_SCOPE_H
#define CEXEC_SCOPE_H

#include <cexec/status.h>

/** Returns NULL if there is no memory. */
CX_API_ cx_scope *cx_scope_create(void);

/** Connects and starts `work`, and drops its values. Takes `work`.
 *  Returns the error of connecting, or CX_STOPPED if the scope is closed. Later errors go to cx_scope_join. */
CX_API_ cx_status cx_spawn(cx_scope *scope, cx_sender *work, cx_error *err);

/** Starts `work` now, and returns a source for its outcome. Dropping that source, or stopping its last consumer,
 *  stops the work. Takes `work`. */
CX_API_ cx_sender *cx_spawn_future(cx_scope *scope, cx_sender *work);

/** Completes when the scope is empty: with the first error of cx_spawn's work since the last join, else it passes. */
CX_API_ cx_sender *cx_scope_join(cx_scope *scope);

/** From now on the scope starts nothing. */
CX_API_ void cx_scope_close(cx_scope *scope);

/** Asks all of the scope's work to stop, now and in future. */
CX_API_ void cx_scope_request_stop(cx_scope *scope);

/** Closes the scope, stops what is left, waits for it, and gives up the handle. NULL is ignored.
 *  The scope's own work must not call this. */
CX_API_ void cx_scope_destroy(cx_scope *scope);

#endif
