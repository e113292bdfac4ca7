/* The sequential reference model.
 *
 * Where a race allows several outcomes, the model makes a choice. It then searches its choices for one run that agrees
 * with everything in the record: each call with its values, scheduler and moment, each count, and every element. */
#ifndef TESTS_RANDOM_MODEL_H
#define TESTS_RANDOM_MODEL_H

#include "record.h"

typedef struct verdict {
  bool allowed;
  bool gave_up; /* there were too many choices to try them all */
  long attempts;
  int64_t kernels; /* how many ran */
  char why[400];   /* if not allowed: where the attempt that came furthest disagreed */
} verdict;

verdict judge(const program *p, const machine *m, const record *seen);

#endif
