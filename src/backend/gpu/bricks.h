/* How an ordinary launch runs a stencil. A thread that has one iteration waits for memory with too few loads in flight,
 * and fetches every neighbour anew. So the range is cut into bricks, in which each thread has a short column of
 * iterations, and the compiler is told which arrays do not change, so that it can load for the whole column at once. */
#ifndef CEXEC_GPU_BRICKS_H
#define CEXEC_GPU_BRICKS_H

#include "backend/gpu/device/abi.h"
#include "backend/gpu/group.h"

enum { MAX_UNCHANGED_ARRAYS = 12 };

/* Pointers to memory that the range kernels of a group read, and that none of them writes in any way. Each is a
 * parameter of the launch by itself, after the struct of all others: the compiler takes `restrict` from nowhere else.
 */
typedef struct unchanged_arrays {
  const char *pointers[MAX_UNCHANGED_ARRAYS];
  int count;
} unchanged_arrays;

/* Finds none unless the group gains by bricks. */
void find_arrays_for_bricks(const segment *seg, const group *g, unchanged_arrays *arrays);

/* The pointer's number, or -1. */
int find_unchanged(const unchanged_arrays *arrays, const char *pointer);

/* The most iterations that a thread has in a brick. */
int column_length(const cx_range *range);

/* Returns how many there are. */
int64_t cut_into_bricks(const cx_range *range, gpu_bricks *bricks);

#endif
