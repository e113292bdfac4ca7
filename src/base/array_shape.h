/* The extents that a parameter with a shape has in one launch. */
#ifndef CEXEC_BASE_ARRAY_SHAPE_H
#define CEXEC_BASE_ARRAY_SHAPE_H

#include "base/kernel.h"

#include <cexec/status.h>

typedef struct array_shape {
  int rank;
  int64_t extents[CX_MAX_EXTENTS_]; /* the outermost first */
} array_shape;

/* Evaluates the shape of `param`, which has one. `args` may have any alignment. */
array_shape array_shape_of(const kernel_info *kernel, const field_info *param, const void *args);

/* The number of its elements, in a shape that has passed the check below. */
int64_t array_shape_length(const kernel_info *kernel, const field_info *param, const void *args);

/* Returns CX_ERR_INVALID if that shape is negative, overflows, or takes more than `room` bytes.
 * `holder` says what has that room: "its allocation". */
cx_status array_shape_check(const kernel_info *kernel, const field_info *param, const void *args, size_t room,
                            const char *holder, cx_error *err);

#endif
