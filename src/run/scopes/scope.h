/* How work enters and leaves a scope. */
#ifndef CEXEC_RUN_SCOPES_SCOPE_H
#define CEXEC_RUN_SCOPES_SCOPE_H

#include "run/fiber/fiber.h"

#include <cexec/scope.h>

/* Counts one more piece of work, and returns the node that stops it; NULL if the scope is closed. */
stop_node *scope_enter(cx_scope *scope);

stop_node *scope_stop(cx_scope *scope);
void scope_note_failure(cx_scope *scope, failure *cause);

/* Whether the scope keeps `s` alive, as it does for the first scheduler that it is asked about. */
bool scope_keep_pool(cx_scope *scope, cx_scheduler *s);

/* Ends `count` pieces of work. The scope may be gone afterwards.
 * Joins go on after the current runner; outside one, the caller calls start_due_fibers. */
void scope_leave(cx_scope *scope, size_t count);

#endif
