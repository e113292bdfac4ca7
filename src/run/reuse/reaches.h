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
  bool is_shared; /* its region has other pointers too */
  size_t region;

  /* 0, or the furthest end of the accesses that move with a free size, even beyond the allocation: now, and at the tops
   * of the bands. */
  uintptr_t growing_end, grown_end;
  bool grows_unevenly;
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

/* ---- For free sizes ---- */

/* For each access with bounds. If it `moves` with a free size, its end gains `growth` at the top of the band. */
void reach_add_growth(reach *r, uintptr_t end, bool moves, size_t growth);

/* After reaches_gather: the regions as they would be at the tops. False if a plan for those might not suit these. */
bool reaches_grow(const reaches *all, stand_in_region grown[MAX_STAND_IN_REGIONS]);

#endif
