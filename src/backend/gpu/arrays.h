/* A kernel with array accumulators, on a GPU.
 *
 * Each thread that works has a private copy of short arrays, which makes their bits repeat. Threads share a copy of
 * long ones, and fold into it atomically. Copies lie in block memory where they fit, and then each block leaves its
 * total as one part in scratch memory. Otherwise the copies are those parts themselves.
 *
 * One generated kernel is launched for each phase: to clear the parts if they are copies, to run the pass, and to merge
 * the parts into the totals. */
#ifndef CEXEC_GPU_ARRAYS_H
#define CEXEC_GPU_ARRAYS_H

#include "backend/gpu/actions.h"
#include "backend/gpu/generate.h"
#include "base/array_accumulators.h"

typedef struct array_plan {
  array_accumulators arrays;
  bool is_shared, is_in_block;
  size_t stride;        /* between copies, and between parts */
  size_t copies_offset; /* of the gpu_copies in the parameters */
  launch *pass;         /* which owns the scratch memory */
  gpu_copies copies;    /* set with the sizes of the launches */
} array_plan;

/* Sets the first four members. */
void plan_arrays(array_plan *plan, const kernel_node *step, const gpu_traits *traits);

/* Of the prelude's atomic that folds into this accumulator. False, with nothing written, if there is none. */
bool write_atomic_name(text_buffer *out, const field_info *field);

cx_status generate_array_launch(draft *d, const launch *l, cx_error *err);

/* Sets the blocks and threads, when the kernels of all its phases have been loaded. */
void choose_array_size(launch *l, const gpu_traits *traits);

/* The pass has the usual scratch memory of a reduction, and then the parts. The other phases have none of their own. */
size_t array_scratch_need(const launch *l);

/* `scratch` is that of the whole segment. */
void bind_array_launch(launch *l, char *scratch);

#endif
