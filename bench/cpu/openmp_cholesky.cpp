// Tiled Cholesky by tasks with `depend`.
#include "cpu/openmp.hpp"
#include "subjects/cholesky_trial.hpp"

namespace {

void make_tasks(tiled_matrix a) {
  const int64_t stride = stride_of(a);
  for (int64_t k = 0; k < a.tiles; ++k) {
    double *pivot = tile_at(a, k, k);
#pragma omp task depend(inout : pivot[0])
    factor_tile(a.side, stride, pivot);
    for (int64_t i = k + 1; i < a.tiles; ++i) {
      double *left = tile_at(a, i, k);
#pragma omp task depend(in : pivot[0]) depend(inout : left[0])
      solve_tile(a.side, stride, pivot, left);
    }
    for (int64_t i = k + 1; i < a.tiles; ++i) {
      for (int64_t j = k + 1; j <= i; ++j) {
        double *left = tile_at(a, i, k), *upper = tile_at(a, j, k), *target = tile_at(a, i, j);
#pragma omp task depend(in : left[0], upper[0]) depend(inout : target[0])
        update_tile(a.side, stride, left, upper, target);
      }
    }
  }
}

class OpenMpCholesky : public Cholesky {
  int threads;

  void factor() override {
#pragma omp parallel num_threads(threads)
#pragma omp master
    make_tasks(matrix);
  }

public:
  OpenMpCholesky(int given_threads, const tiled_matrix &shape) : Cholesky("serial", shape), threads(given_threads) {}
};

} // namespace

MakeTrial openmp_cholesky(int threads, const tiled_matrix &shape) { return trial<OpenMpCholesky>(threads, shape); }
