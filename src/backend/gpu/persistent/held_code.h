/* Writes the code for what a loop holds on the chip, in terms of device/held.hpp. */
#ifndef CEXEC_GPU_PERSISTENT_HELD_CODE_H
#define CEXEC_GPU_PERSISTENT_HELD_CODE_H

#include "backend/gpu/generate.h"
#include "backend/gpu/persistent/held.h"
#include "backend/gpu/persistent/room.h"

/* Set the first three, and zero the rest. */
typedef struct held_writer {
  draft *draft;
  held_layout *layout;
  held_data data;                  /* of the loop that is being written; else empty */
  size_t members[MAX_HELD_ARRAYS]; /* the parameter of each array */
  size_t scalars_member;
} held_writer;

static inline bool holds_scalars(const held_writer *w) { return w->data.scalar_count > 0; }
static inline bool holds_anything(const held_writer *w) { return holds_scalars(w) || w->data.array_count > 0; }

/* Around a loop. Loading finds what to hold. */
void emit_held_loading(held_writer *w, const loop_node *loop);
void emit_held_storing(held_writer *w);

/* Sends the accesses of the group's kernels to the chip. It comes before any code that names them. */
void move_group_to_chip(held_writer *w, const group *g, size_t first);

/* Writes nothing and returns false if the pass touches no held array. */
bool emit_held_pass(held_writer *w, const group *g, size_t first);

/* An expression of the type: the address in the block's copy if `p` is held, or else `member` of the parameter. */
void emit_address(held_writer *w, const char *type, const void *p, size_t parameter, const char *member);

#endif
