/* A segment whose loops are all counted and brief can run as a graph with no conditional node, which starts and ends
 * sooner. That form looks for no stop, so the back end takes the other if one has already been requested. */
#ifndef CEXEC_GPU_STRAIGHT_H
#define CEXEC_GPU_STRAIGHT_H

#include "backend/gpu/actions.h"

/* A list with the same launches, and the loops unrolled whole. NULL if there is no such form, or no memory. */
action *straighten(const action *first, arena *memory);

#endif
