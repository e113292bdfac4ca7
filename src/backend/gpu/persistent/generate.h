/* Writes a persistent kernel: all steps of a segment, with barriers between them. */
#ifndef CEXEC_GPU_PERSISTENT_GENERATE_H
#define CEXEC_GPU_PERSISTENT_GENERATE_H

#include "backend/gpu/generate.h"
#include "backend/gpu/persistent/room.h"

/* The segment must be within the limits of group.h and generate.h. `layout` is set to what the loops hold on the
 * chip. Returns false if memory ran out. */
bool generate_persistent(draft *d, held_share share, held_layout *layout);

#endif
