/* Pipelines on doubles whose right plan changes with their size. */
#ifndef CEXEC_TESTS_REUSE_SIZED_PIPELINES_H
#define CEXEC_TESTS_REUSE_SIZED_PIPELINES_H

#include "harness/kernels.h"

/* Something changes at this size, which lies inside a band. */
enum { TURNING_SIZE = 1000 };

typedef struct sized_arrays {
  int64_t n;
  double *x, *y, *z;
  double *cells; /* two, of which the first gets a sum of what was written */
} sized_arrays;

typedef struct sized_pipeline {
  const char *name;
  cx_sender *(*make)(sized_arrays a);
  int64_t margin;    /* each array has at least n + margin elements */
  bool serves_bands; /* well away from TURNING_SIZE */
} sized_pipeline;

extern const sized_pipeline sized_pipelines[];
extern const size_t sized_pipeline_count;

/* Each array is an allocation of `room` elements. */
sized_arrays allocate_sized(cx_scheduler *s, int64_t n, int64_t room);
void free_sized(sized_arrays a);

#endif
