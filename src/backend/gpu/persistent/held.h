/* What a loop at the top level of a persistent kernel keeps on the chip. It is loaded when the loop starts or resumes,
 * and stored when the loop ends, stops or pauses.
 *
 * Of an array, each thread holds the elements of its own iterations. Of the scalars, each block holds a copy, and does
 * for itself all that the leader would do to them. */
#ifndef CEXEC_GPU_PERSISTENT_HELD_H
#define CEXEC_GPU_PERSISTENT_HELD_H

#include "backend/gpu/device/abi.h"
#include "backend/gpu/persistent/room.h"
#include "backend/gpu/persistent/touches.h"

/* In the order of their gain. */
typedef enum holding {
  HELD_ALONE,           /* only the iteration that owns an element touches it */
  HELD_WRITTEN_THROUGH, /* others read it too, from memory */
  HELD_UNCHANGED,
  HOLDINGS
} holding;

typedef struct held_array {
  const touch *cell; /* one of its accesses */
  holding holding;
} held_array;

/* A slot, or a small object of the user's. */
typedef struct held_scalar {
  uintptr_t begin, end;
  size_t alignment, offset; /* in the block's copy */
} held_scalar;

typedef struct held_data {
  touch_list touches;
  held_array arrays[MAX_HELD_ARRAYS];
  held_scalar scalars[MAX_HELD_SCALARS]; /* all that the leader writes, or none */
  int array_count, scalar_count;
} held_data;

/* Holds nothing where there is doubt, or no memory. */
void find_held_data(const segment *seg, const loop_node *loop, held_data *held);
void held_data_free(held_data *held);

/* The place of this address in the block's copy of the scalars, or -1. */
int find_held_scalar(const held_data *held, const void *p);

/* Of held arrays, as bits. */
typedef struct array_sets {
  unsigned touched, written;
} array_sets;

array_sets held_arrays_of(const held_data *held, const group *g);

/* Whether the group's pass reads anything that is not held. */
bool reads_memory(const held_data *held, const group *g);

/* Whether the kernel writes anything that another thread may read. */
bool writes_for_others(const held_data *held, const kernel_node *step);

#endif
