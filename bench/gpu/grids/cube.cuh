// How the baselines spread threads over the inner cells of a cube, which are numbered from 1.
#pragma once

#include "gpu/device.cuh"

constexpr int cube_columns = 32, cube_rows = block_threads / cube_columns; // of a block, in threads
constexpr dim3 cube_threads(cube_columns, cube_rows);

inline dim3 cube_blocks(int64_t planes, int64_t rows, int64_t columns) {
  return dim3(blocks_for(columns, cube_columns), blocks_for(rows, cube_rows), planes);
}

struct Cell {
  int z, y, x;
};

// `y` and `x` may lie beyond the cube.
__device__ inline Cell own_cell() {
  return {static_cast<int>(1 + blockIdx.z), static_cast<int>(1 + blockIdx.y * cube_rows + threadIdx.y),
          static_cast<int>(1 + blockIdx.x * cube_columns + threadIdx.x)};
}
