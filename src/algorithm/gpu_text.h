/* The GPU's side of elements.h. */
#ifndef CEXEC_ALGORITHM_GPU_TEXT_H
#define CEXEC_ALGORITHM_GPU_TEXT_H

#include "algorithm/elements.h"
#include "base/arena.h"

/* Code that goes after the CX_SHARED text of the function's file. NULL if there is no memory. */
const char *gpu_text_for(const element_types *types, arena *memory);

#endif
