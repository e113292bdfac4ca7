/* What one version of an algorithm is given, at connect, to compose its sender. */
#ifndef CEXEC_ALGORITHM_COMPOSER_H
#define CEXEC_ALGORITHM_COMPOSER_H

#include "algorithm/elements.h"

#include <cexec/cexec.h>

/* The sender of a call that has been read, so that its `function_` is a function_info. */
typedef cx_sender *algorithm_fn(cx_algorithm a);

typedef struct composer {
  const cx_algorithm *a; /* checked: types, sizes, overlaps, and that the scheduler reaches the memory */
  cx_call *call;
  bool for_device; /* the work is cut for a GPU; also under cx_check_kernels */
  bool has_teams;  /* and that GPU is quick with teams */
  bool needs_text; /* its kernels will be compiled from their text */
  cx_how_ how;     /* the `how` argument of its kernels */
  algorithm_fn *inner;
  const int64_t *live; /* under cx_sized_at, where the true size will be; else NULL. See sizing.h */
} composer;

/* Returns NULL, before it has asked for scratch, to leave the call to the generic version. */
typedef cx_sender *version_fn(composer *c);

/* Calls `version`, and returns its sender with all that the steps point to. `inner` makes the algorithms inside it. */
cx_sender *compose(const cx_algorithm *a, cx_call *call, version_fn *version, algorithm_fn *inner);

/* Room for `count` elements from the most derived scheduler. A failure fails the connect, so it needs no check. */
void *compose_scratch(composer *c, int64_t count, size_t size);

/* The same, for a copy of the call's n elements of `array`. They keep their alignment, however large. */
void *compose_room_for(composer *c, cx_array array);

/* Gives the kernel of a new CX_FOR, CX_REDUCE or CX_THEN step the text of elements.h, for this call's types and
 * functions; or under jit=on, where the call needs no text, keeps the kernel from being compiled. Takes the step, and
 * returns it. */
cx_sender *compose_step(composer *c, cx_sender *step);

/* The same, for a kernel that depends on the call's types on a CPU too: a sum, whose accumulator has them. */
cx_sender *compose_typed_step(composer *c, cx_sender *step);

/* Sends a copy of `*result`, which is in the scheduler's memory. */
cx_sender *compose_result(const int64_t *result);

/* The elements that one iteration takes in turn. */
int64_t compose_tile(const composer *c);

/* An algorithm inside this one, with the same function. */
cx_sender *compose_inner(const composer *c, cx_algorithm inner);

/* An algorithm inside this one, which adds to each count all those before it. */
cx_sender *compose_running_totals(const composer *c, int64_t *counts, int64_t n);

static inline int64_t tile_count(int64_t n, int64_t tile) { return n / tile + (n % tile != 0); }

#endif
