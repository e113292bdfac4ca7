/* The arguments that fused kernels have in common. Each kernel has its own copy of them, so the compiler must be told
 * that they are equal. Otherwise a later kernel loads from memory the element that an earlier one has just stored. */
#ifndef CEXEC_GPU_COMMON_ARGUMENTS_H
#define CEXEC_GPU_COMMON_ARGUMENTS_H

#include "backend/gpu/generate.h"

/* Makes `a`, the arguments of range kernel `k`, take them from the kernels of its group, which starts at `first`. */
void emit_common_arguments(draft *d, size_t first, size_t k);

#endif
