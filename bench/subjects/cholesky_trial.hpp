// The rows of tiled Cholesky.
#pragma once

#include "inputs/noise.hpp"
#include "subjects/handles.hpp"

#include <cstdlib>

extern "C" {
#include "subjects/cholesky.h"
}

// How cexec is told of the tasks, and how the tiles are stored.
struct CholeskyForm {
  const char *group;
  cx_sender *(*describe)(tiled_matrix, make_tile_step *);
  bool is_row_major;
};

constexpr CholeskyForm cholesky_forms[] = {{"cholesky", cholesky_dag, false},
                                           {"cholesky-pipe", cholesky_pipe, false},
                                           {"cholesky-blocks", cholesky_pipe, true}};

// It has no data yet.
inline tiled_matrix cholesky_shape(const CholeskyForm &form, int64_t side) {
  return {nullptr, 24, side, form.is_row_major};
}

inline int64_t elements_of(tiled_matrix a) { return a.tiles * a.tiles * a.side * a.side; }

inline tiled_matrix with_data(tiled_matrix shape, double *data) {
  shape.data = data;
  return shape;
}

inline void fill_positive_definite(tiled_matrix a) {
  const int64_t side = a.side, n = a.tiles * side;
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j < n; ++j)
      tile_at(a, i / side, j / side)[i % side * stride_of(a) + j % side] =
          i == j ? static_cast<double>(n) : 1.0 / static_cast<double>(1 + std::abs(i - j));
}

class Cholesky : public Trial {
protected:
  const Scheduler scheduler;
  const int64_t elements;
  const Buffer<double> data = allocate<double>(scheduler, elements);
  const tiled_matrix matrix;

  virtual void factor() = 0;

public:
  Cholesky(const std::string &spec, tiled_matrix shape)
      : scheduler(open_scheduler(spec)), elements(elements_of(shape)), matrix(with_data(shape, data.get())) {}

  double sample() final {
    fill_positive_definite(matrix);
    return seconds_of([&] { factor(); });
  }

  Result result() final { return digest(data.get(), elements); }
};

class CexecCholesky : public Cholesky {
  const Operation op;

  void factor() override { start_and_wait(op.get()); }

public:
  CexecCholesky(const std::string &spec, CholeskyForm form, tiled_matrix shape)
      : Cholesky(spec, shape), op(connect(scheduler, form.describe(matrix, tile_step_for_host))) {}
};
