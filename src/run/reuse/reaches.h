/* The memory that a pipeline can reach through each of its pointers, gathered into regions that do not overlap.
 *
 * Pointers whose reaches overlap share a region, and their distances are part of the pipeline's pattern. Nothing else
 * about an address can matter to a proof. */
#ifndef CEXEC_RUN_REUSE_REACHES_H
#define CEXEC_RUN_REUSE_REACHES_H

#include "backend/stand_ins.h"

typedef struct reach {
  uintptr_t pointer;
  uintptr_t begin, end;                       /* these include the pointer's own byte */
  uintptr_t allocation_begin, allocation_end; /* both 0 if that is not known */
  memory_kind kind;
  bool is_unbounded;
  size_t region;
} reach;

/* Set `scheduler` and zero `count`. */
typedef struct reaches {
  const cx_scheduler *scheduler;
  size_t count, region_count;
  reach list[MAX_STAND_IN_REGIONS];
  stand_in_region regions[MAX_STAND_IN_REGIONS]; /* in the order of their first pointers */
  uintptr_t begins[MAX_STAND_IN_REGIONS];        /* where they really are */
} reaches;

/* These return NULL or false if stand-ins could mislead the planner, or if there are too many pointers. */

reach *reach_of(reaches *all, const void *pointer);

/* For bytes that are certainly touched. */
bool reach_add_bytes(reach *r, size_t bytes);

/* For bounds that may include a stencil's neighbours beyond the ends of its array. */
bool reach_add_bounds(reach *r, uintptr_t begin, uintptr_t end);

bool reach_add_allocation(reach *r);

/* At the end: sets the regions. */
bool reaches_gather(reaches *all);

/* After that. */
bool reaches_overlap(const reaches *all, const void *begin, size_t bytes);

#endif
