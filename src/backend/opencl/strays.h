/* Finds the launches whose arguments do not show all the allocations that they touch. */
#ifndef CEXEC_OPENCL_STRAYS_H
#define CEXEC_OPENCL_STRAYS_H

#include "backend/gpu/launch_plan.h"

/* Sets the `straying` of each launch. */
void find_strays(launch_plan *plan);

#endif
