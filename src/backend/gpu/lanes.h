/* Gives each iteration of a kernel with CX_EACH loops a team of threads, its lanes. */
#ifndef CEXEC_GPU_LANES_H
#define CEXEC_GPU_LANES_H

#include "lang/lang.h"
#include "segment/segment.h"

#include <stdio.h>

static inline bool may_take_teams(const kernel_info *kernel) {
  return kernel->rank && effects_of_kernel(kernel)->has_each;
}

/* NULL if one thread runs each iteration. The choice depends on the kernel, its range and its arguments alone. */
const team_code *choose_team_code(const kernel_node *step);

/* The same, but false if memory ran out. Once it has succeeded, choose_team_code always gives that answer. */
bool settle_team_code(const kernel_node *step, const team_code **code);

/* Where the teams of one block keep their memory. */
typedef struct team_layout {
  unsigned teams;     /* the most in a block */
  unsigned threads;   /* of all those teams */
  size_t stride;      /* in block memory, from one team to the next */
  size_t exchange_at; /* within that: where the warps of a large team hand values to one another */
  size_t alignment;   /* of a team's memory */
  size_t far_bytes; /* 0, or those of a team's memory, which is too large for the block's and lies in scratch memory */
  size_t block_bytes; /* that the launch must ask for */
} team_layout;

typedef struct team_launch {
  team_layout layout;
  unsigned resident_blocks; /* on a multiprocessor, to tell the compiler; or 0 */
  size_t far_memory_offset; /* in the parameters, of a pointer that is left zero */
} team_launch;

/* `room` is the block memory that the teams may use. */
team_layout lay_out_teams(const team_code *code, size_t room, bool is_persistent);

/* If so, any team with less memory fits too. */
bool team_fits_persistent_kernel(const team_code *code, int block_memory_bytes);

/* For a kernel that may take teams. */
void explain_lanes(const kernel_node *step, FILE *out);

#endif
