/* The true size of a call under cx_sized_at, whose n is only the most.
 *
 * The call's first step reads that size, and stores it with the number of tiles that it makes. Scratch and steps are
 * laid out for the most. A kernel that needs the size has a twin that first reads it, so other calls pay nothing. */
#ifndef CEXEC_ALGORITHM_SIZING_H
#define CEXEC_ALGORITHM_SIZING_H

#include "algorithm/composer.h"

/* Sets `c->live`, and returns the step that fills it. */
cx_sender *compose_sizing(composer *c);

/* Where the number of tiles of 2^shift elements will be, which is at least 1. NULL for a call of fixed size. The tiles
 * of a merge or a set operation cover both of its arrays. */
const int64_t *live_tile_count(const composer *c, int shift);

/* The indices below `*live` and `most`; without `live`, all below `most`. */
static inline cx_range live_range(const int64_t *live, int64_t most) {
  return live ? cx_range_at(live, most) : cx_range1(most);
}

/* One index for each of the call's elements. */
static inline cx_range each_element(const composer *c) { return live_range(c->live, c->a->n); }

/* Copies the call's elements of `array` to `room`, unless that is the array itself. */
cx_sender *compose_copy(composer *c, void *room, cx_array array);

/* CX_FOR_KERNEL and CX_REDUCE_KERNEL, and the twin. `resize` is statements in parentheses, which correct the parameters
 * from `*live` before the body runs. */
#define SIZABLE_FOR_KERNEL(name, indices, params, resize, ...)                       \
  CX_FOR_KERNEL(name, indices, params, __VA_ARGS__)                                  \
  CX_FOR_KERNEL(name##_sized, indices, (CX_OPEN_ params, (const int64_t *, live)), { \
    CX_OPEN_ resize;                                                                 \
    __VA_ARGS__                                                                      \
  })
#define SIZABLE_REDUCE_KERNEL(name, indices, params, accumulator, resize, ...)                       \
  CX_REDUCE_KERNEL(name, indices, params, accumulator, __VA_ARGS__)                                  \
  CX_REDUCE_KERNEL(name##_sized, indices, (CX_OPEN_ params, (const int64_t *, live)), accumulator, { \
    CX_OPEN_ resize;                                                                                 \
    __VA_ARGS__                                                                                      \
  })

/* CX_FOR and CX_REDUCE of the twin, or of the kernel itself if `size` is NULL. */
#define SIZABLE_FOR(size, name, ...) \
  ((size) ? CX_FOR(name##_sized, __VA_ARGS__, .live = (size)) : CX_FOR(name, __VA_ARGS__))
#define SIZABLE_REDUCE(size, name, ...) \
  ((size) ? CX_REDUCE(name##_sized, __VA_ARGS__, .live = (size)) : CX_REDUCE(name, __VA_ARGS__))

#endif
