// The row of tiled Cholesky.
#pragma once

#include "inputs/noise.hpp"
#include "subjects/handles.hpp"

#include <cstdlib>

extern "C" {
#include "subjects/cholesky.h"
}

class Cholesky : public Trial {
  void fill() {
    const int64_t side = matrix.side, n = matrix.tiles * side;
    for (int64_t i = 0; i < n; ++i)
      for (int64_t j = 0; j < n; ++j)
        tile_at(matrix, i / side, j / side)[i % side * side + j % side] =
            i == j ? static_cast<double>(n) : 1.0 / static_cast<double>(1 + std::abs(i - j));
  }

protected:
  const Scheduler scheduler;
  const int64_t elements;
  const Buffer<double> data = allocate<double>(scheduler, elements);
  const tiled_matrix matrix;

  virtual void factor() = 0;

public:
  Cholesky(const std::string &spec, int64_t tiles, int64_t side)
      : scheduler(open_scheduler(spec)), elements(tiles * tiles * side * side), matrix{data.get(), tiles, side} {}

  double sample() final {
    fill();
    return seconds_of([&] { factor(); });
  }

  Result result() final { return digest(data.get(), elements); }
};

class CexecCholesky : public Cholesky {
  const Operation op = connect(scheduler, cholesky_dag(matrix));

  void factor() override { start_and_wait(op.get()); }

public:
  using Cholesky::Cholesky;
};
