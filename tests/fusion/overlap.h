/* What the tests of overlap share. */
#ifndef TESTS_FUSION_OVERLAP_H
#define TESTS_FUSION_OVERLAP_H

#include "backend/scheduler.h"
#include "harness/kernels.h"

/* Makes the scheduler overlap all that it can, whether that pays or not. */
static inline cx_scheduler *insisting(cx_scheduler *s) {
  s->spec.always_overlaps = true;
  return s;
}

typedef struct plan_facts {
  int forks;    /* that the planner has made */
  int launches; /* and copies */
  int chain;    /* the most of them that must run one after another */
  const char *text;
} plan_facts;

/* Connects `work` and runs it so many times. The text lasts until the next call. */
plan_facts run_and_read_plan(cx_scheduler *s, int starts, cx_sender *work);

#endif
