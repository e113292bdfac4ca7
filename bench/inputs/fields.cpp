#include "inputs/fields.hpp"

#include "inputs/noise.hpp"

#include <stdexcept>

Fields::Fields(int64_t size) : final_ez(size * size) {
  cx_error err;
  if (maxwell_grid_create(&grid, size, &err) != CX_OK) throw std::runtime_error(err.message);
  fill_with_noise(grid.ez, cells(), 0);
  fill_with_noise(grid.hx, cells(), 1);
  fill_with_noise(grid.hy, cells(), 2);
  for (int64_t cell = 0; cell < cells(); ++cell) {
    const double mix = noise(3, cell);
    maxwell_set_material(&grid, cell, {2 + mix, 1.5 - mix / 2, (1 + mix) / 20});
  }
}

Fields::~Fields() { maxwell_grid_destroy(&grid); }
