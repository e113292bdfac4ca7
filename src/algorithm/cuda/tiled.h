/* What the steps that call backend/cuda/device/tiles.cuh are made with. */
#ifndef CEXEC_ALGORITHM_CUDA_TILED_H
#define CEXEC_ALGORITHM_CUDA_TILED_H

#include "algorithm/cuda/versions.h"
#include "backend/cuda/device/tile_shape.h"

/* The body is CUDA C++, in which each pointer parameter is a `char *`, and is launched with one thread for each
 * iteration. It reaches the elements only through the types and the C functions of element_text.h. */
#define TILED_KERNEL(name, params, ...)                                                    \
  CX_ARGS_STRUCT_(name, params)                                                            \
  static void cx_run_of_##name(const void *args, int64_t begin, int64_t end, void *part) { \
    (void)args, (void)begin, (void)end, (void)part;                                        \
  }                                                                                        \
  CX_DESCRIPTOR_(name, CX_KIND_FOR_, 1, (i), params, (), 0, cx_run_of_##name, NULL, { cx_device_code_(__VA_ARGS__); })

static inline cx_range threads_for(int64_t strips) {
  return cx_range1(tile_count(strips, TILE_STRIPS) * TILE_STRIPS * STRIP_WIDTH);
}

/* For the tiles of so many strips. Returns the step that clears it. */
cx_sender *new_board(composer *c, int64_t strips, size_t sum_size, uint64_t **board);

#endif
