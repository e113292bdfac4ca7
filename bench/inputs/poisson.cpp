#include "inputs/poisson.hpp"

#include "inputs/noise.hpp"

#include <algorithm>
#include <stdexcept>

Poisson::Poisson(int64_t grid_side) : side(grid_side), b(side * side) {
  cx_error err;
  if (csr_poisson(&a, side, &err) != CX_OK) throw std::runtime_error(err.message);
  fill_with_noise(b.data(), a.n, 0);
}

Poisson::Poisson(int64_t grid_side, int reach) : side(grid_side), b(side * side) {
  const int points = (2 * reach + 1) * (2 * reach + 1);
  cx_error err;
  if (csr_create(&a, side * side, side * side * points, &err) != CX_OK) throw std::runtime_error(err.message);
  for (int32_t i = 0; i < a.n; ++i) {
    a.row_start[i + 1] = a.row_start[i];
    for (int64_t y = std::max<int64_t>(i / side - reach, 0); y <= std::min(i / side + reach, side - 1); ++y)
      for (int64_t x = std::max<int64_t>(i % side - reach, 0); x <= std::min(i % side + reach, side - 1); ++x)
        csr_append(&a, i, static_cast<int32_t>(y * side + x), y * side + x == i ? points - 1 : -1);
  }
  fill_with_noise(b.data(), a.n, 0);
}

Poisson::~Poisson() { csr_destroy(&a); }

std::pair<Row, CgProblem> cg_row(const std::string &group, int64_t side, int64_t work) {
  // With fewer, setting out would show; with more, the residual of the smallest system would underflow.
  const int64_t iterations = std::clamp<int64_t>(work / (side * side), 10, 500);
  Row row{group, side * side, microseconds, "iteration", iterations};
  row.tolerance = 1e-6;
  row.bytes_per_item = 152.0 * row.size;
  return {row, {shared<Poisson>(side), iterations}};
}

Result cg_result_of(const CgProblem &problem, int64_t iterations, const double *x) {
  if (iterations != problem.iterations)
    throw std::runtime_error("ran " + std::to_string(iterations) + " iterations, not " +
                             std::to_string(problem.iterations));
  return digest(x, problem.system()->a.n);
}
