/* Writes a persistent kernel: all steps of a segment, with barriers between them. */
#ifndef CEXEC_GPU_PERSISTENT_GENERATE_H
#define CEXEC_GPU_PERSISTENT_GENERATE_H

#include "backend/gpu/generate.h"

/* The segment must be within the limits of group.h and generate.h. Returns false if memory ran out. */
bool generate_persistent(draft *d);

#endif
