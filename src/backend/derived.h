/* What the hooks of derived schedulers change. */
#ifndef CEXEC_BACKEND_DERIVED_H
#define CEXEC_BACKEND_DERIVED_H

#include "backend/scheduler.h"

/* Through the most derived hook, else like cx_alloc and cx_free. */
void *scheduler_temp_alloc(cx_scheduler *s, size_t bytes);
void scheduler_temp_free(cx_scheduler *s, void *p, size_t bytes);

/* Frees a derived scheduler that has no references left, and returns its reference to its base. */
cx_scheduler *derived_destroy(cx_scheduler *s);

#endif
