/* Gives held arrays their room in block memory, once the team is known. Only parameters depend on it. */
#ifndef CEXEC_GPU_PERSISTENT_ROOM_H
#define CEXEC_GPU_PERSISTENT_ROOM_H

#include "backend/gpu/group.h"

#include <stdio.h>

enum { MAX_HELD_ARRAYS = 8 }; /* in a loop */

/* In one kernel. Each takes some parameters, beyond those that MAX_ARGUMENT_BYTES counts. */
enum { MAX_HOLDING_LOOPS = 4, MAX_ARGUMENT_BYTES_BESIDE_HELD = MAX_ARGUMENT_BYTES - 8192 };

typedef struct array_layout {
  const char *kernel_name, *name; /* of one of its accesses */
  size_t parameter_offset;        /* of its gpu_held_array */
  size_t cell_bytes;
  bool starts_loop; /* the arrays before it are another loop's, and no longer need their room */
  int percent;      /* of the elements that are held; give_room sets it */
} array_layout;

/* What the code is written for. Each is quicker than the next, where it has room. */
typedef enum held_share { HOLD_WHOLE_ARRAYS, HOLD_PARTS, HOLD_NOTHING } held_share;

typedef struct held_layout {
  held_share share;
  array_layout arrays[MAX_HOLDING_LOOPS * MAX_HELD_ARRAYS];
  int array_count, loop_count;
  bool holds_scalars;
  size_t part_words; /* that a block sends to the others in a reduction */
} held_layout;

struct launch;

/* For a launch that has its size, and may ask for `free_bytes` of block memory. Returns the share that fits. */
held_share give_room(held_layout *layout, struct launch *l, size_t free_bytes);

/* Zeroes the parameters that give_room sets, so that plans for two sizes can be compared. */
void take_back_room(const held_layout *layout, const struct launch *l);

/* Continues the line of launch_plan_explain. */
void explain_held(const held_layout *layout, FILE *out);

#endif
