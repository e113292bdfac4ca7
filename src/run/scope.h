/* How work enters and leaves a scope. */
#ifndef CEXEC_RUN_SCOPE_H
#define CEXEC_RUN_SCOPE_H

#include "run/fiber.h"

#include <cexec/scope.h>

/* Counts one more piece of work, and returns the node that stops it; NULL if the scope is closed. */
stop_node *scope_enter(cx_scope *scope);

/* Ends that work. Takes `cause`, which may be NULL. The scope may be gone afterwards.
 * `in_runner`: joins go on after the current runner, and not inside this call. */
void scope_leave(cx_scope *scope, failure *cause, bool in_runner);

#endif
