/* The counted object behind cx_scheduler. */
#ifndef CEXEC_BACKEND_SCHEDULER_H
#define CEXEC_BACKEND_SCHEDULER_H

#include "backend/backend.h"
#include "base/system.h"

/* The `serial` that steps run on until a scheduler is named. */
extern cx_scheduler unnamed_scheduler;

/* With one reference, and not yet opened. NULL if there is no memory. */
cx_scheduler *scheduler_create(const backend *kind);

cx_scheduler *scheduler_ref(cx_scheduler *s);

/* The scheduler that does the work of `s`. */
static inline cx_scheduler *scheduler_root(const cx_scheduler *s) { return s->root ? s->root : (cx_scheduler *)s; }

/* Whether it compiles the text of kernels, rather than calling the code that the user's compiler made. */
static inline bool scheduler_runs_emitted_code(const cx_scheduler *s) { return s->backend->is_gpu || s->spec.jit; }

static inline bool scheduler_is_device(const cx_scheduler *s) { return s->backend->device != NULL; }

/* Whether its steps run on whichever thread reaches them. */
static inline bool scheduler_runs_in_place(const cx_scheduler *s) { return !s->pool && !s->backend->post; }

/* Whether it was opened before a fork, so that its threads and its device are gone. */
static inline bool scheduler_is_inherited(const cx_scheduler *s) {
  return s != &unnamed_scheduler && s->generation != process_generation();
}

/* Whether their queues can wait for each other, and read each other's memory. */
static inline bool same_device(const cx_scheduler *a, const cx_scheduler *b) {
  return a->backend == b->backend && a->spec.device == b->spec.device;
}

/* Ends with NULL. */
extern const backend *const all_backends[];

/* The first of them that is a GPU. */
const backend *default_gpu_backend(void);

#endif
