/* Runs a scenario again and again, with each allocation and each thread creation failing in turn. */
#ifndef CEXEC_TESTS_SWEEP_H
#define CEXEC_TESTS_SWEEP_H

#include "harness/kernels.h"

enum { ELEMENTS = 100, ANSWER = 700 };

/* Made afresh for each run, under the same faults. */
typedef struct world {
  cx_scheduler *s;
  cx_scheduler *other; /* a second one of the same spec; `serial` beside a loop */
  int64_t *x;          /* ELEMENTS of device memory, not cleared */
  int64_t *pinned;     /* as many */
  int64_t host[ELEMENTS];
  cx_scope *scope;
  cx_stop_source *source;
  gate gate;
  atomic_int count;
} world;

/* Returns work that sends ANSWER on `w->s`. It is run twice, so it may not use up a stop source or a scope. */
typedef cx_sender *scenario(world *w);

/* Each run must give ANSWER or CX_ERR_NO_MEMORY, and leave nothing behind. The spec is that of the test. */
void sweep(scenario *build);

#endif
