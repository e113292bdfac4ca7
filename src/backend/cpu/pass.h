/* One pass over memory on the CPU, cut into blocks: a copy, a run-once kernel, or fused kernels over one range. */
#ifndef CEXEC_BACKEND_CPU_PASS_H
#define CEXEC_BACKEND_CPU_PASS_H

#include "backend/cpu/private_arrays.h"
#include "base/arena.h"
#include "jit/native_code.h"
#include "segment/segment.h"

#include <stdatomic.h>

typedef struct pass_kernel {
  cx_run_fn_ *run;
  const native_code *native; /* under jit=on, it runs instead */
  const kernel_node *node;
  char *parts; /* a reduction: a result struct for each block, and one for the total */
  failure_report *report;
  atomic_bool *failed; /* in a fork, which must know whose failure it was; else NULL */
} pass_kernel;

typedef struct pass {
  const node *first;
  pass_kernel *kernels;
  uint32_t kernel_count;
  uint32_t blocks;
  int64_t count; /* iterations or bytes */
  int64_t block_size;
  private_arrays *arrays; /* NULL unless its kernel, which is then the only one, has array accumulators */
  bool size_varies;       /* cx_range_at: call pass_measure before each run */
  bool cuts_anywhere;     /* it holds kernels and no reduction, so pass_run_part may stand in for pass_run */
} pass;

pass_kernel pass_kernel_of(const segment *seg, const kernel_node *launch);

/* Takes the kernel or copy at `*at`, with the range kernels fused to it, and moves past them. */
bool pass_init(pass *p, const segment *seg, const node **at, arena *memory);

/* Gives the kernel its version without checks for overlap, if that is proved right. The proof takes a microsecond or
 * two, so it is tried only for a large range or a kernel that `repeats`. */
void pass_drop_overlap_checks(pass_kernel *k, const segment *seg, bool repeats);

/* pass_init, and then pass_drop_overlap_checks for each kernel. */
bool pass_prepare(pass *p, const segment *seg, const node **at, bool repeats, arena *memory);

void pass_measure(pass *p);

/* Gives its kernels the present values of the host's variables, which an earlier step of the segment may have changed.
 */
void pass_refresh_variables(const pass *p);

/* As a cx_run_fn_ does, with the node's arguments or a changed copy. */
void pass_run_iterations(const pass_kernel *k, const void *args, int64_t begin, int64_t end, void *part);

/* Blocks may run in any order, on any threads. */
void pass_run(const pass *p, uint32_t begin, uint32_t end);

/* The iterations begin..end-1. */
void pass_run_part(const pass *p, int64_t begin, int64_t end);

/* After all blocks: combines the reductions' parts, in order. */
void pass_finish(const pass *p);

#endif
