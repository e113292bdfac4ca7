/* Turns the C text of kernels into CUDA C++ that gives C's results. */
#ifndef CEXEC_CUDA_TRANSLATE_H
#define CEXEC_CUDA_TRANSLATE_H

#include "base/kernel.h"
#include "jit/digest.h"

/* Of everything that the translation depends on, apart from file names and line numbers. Computed once. */
digest kernel_digest(const kernel_info *kernel);

/* Whether it, or the shared text that it sees, calls printf. */
bool kernel_prints(const kernel_info *kernel);

/* Whether it is one of the library's kernels that call device/tiles.cuh, with a whole block for each tile. */
bool kernel_takes_tiles(const kernel_info *kernel);

/* Defines the struct K<n> for each kernels[n], with these members:
 *   cx_args                                    the host's argument struct, with a gpu_space for its cx_range
 *   cx_sums                                    a reduction's accumulators, with `merge` and `store`
 *   cx_run(args[, plane, row, col][, sums])    one iteration */
void translate_kernels(buffer *out, const kernel_info *const *kernels, size_t count);

#endif
