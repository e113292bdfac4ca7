// One parallel region spans the whole loop, and each step is one sweep with a static schedule.
#include "cpu/openmp.hpp"

namespace {

void sweep_plate(int64_t n, const double *__restrict u, double *__restrict v) {
#pragma omp for schedule(static)
  for (int64_t y = 1; y < n - 1; ++y) {
#pragma omp simd
    for (int64_t i = y * n + 1; i < y * n + n - 1; ++i) v[i] = 0.2 * (u[i] + u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
  }
}

// Bands of rows keep three planes of the band in cache, so that each cell comes from memory once.
void sweep_cube(int64_t n, const double *__restrict u, double *__restrict v) {
  constexpr int64_t band = 32;
  for (int64_t first = 1; first < n - 1; first += band) {
#pragma omp for schedule(static) nowait
    for (int64_t z = 1; z < n - 1; ++z) {
      for (int64_t y = first; y < first + band && y < n - 1; ++y) {
        const int64_t row = (z * n + y) * n;
#pragma omp simd
        for (int64_t i = row + 1; i < row + n - 1; ++i)
          v[i] = 0.4 * u[i] + 0.1 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]);
      }
    }
  }
#pragma omp barrier
}

void sweep_waves(int64_t n, wave_fields f) {
#pragma omp for schedule(static)
  for (int64_t y = 0; y < n - 1; ++y) {
#pragma omp simd
    for (int64_t i = y * n; i < y * n + n - 1; ++i) {
      f.hx[i] -= f.h_gain[i] * (f.ez[i + n] - f.ez[i]);
      f.hy[i] += f.h_gain[i] * (f.ez[i + 1] - f.ez[i]);
    }
  }
#pragma omp for schedule(static)
  for (int64_t y = 1; y < n - 1; ++y) {
#pragma omp simd
    for (int64_t i = y * n + 1; i < y * n + n - 1; ++i)
      f.ez[i] = f.ez_decay[i] * f.ez[i] + f.ez_gain[i] * (f.hy[i] - f.hy[i - 1] - (f.hx[i] - f.hx[i - n]));
  }
}

class Sweeps : public StencilTrial {
  int threads;

public:
  Sweeps(int count, const StencilProblem &given, const Shared<StencilArrays> &input)
      : StencilTrial(given, input), threads(count) {}

  void run() override {
    const auto sweep_heat = problem.kind == Stencil::cube ? sweep_cube : sweep_plate;
#pragma omp parallel num_threads(threads)
    for (int64_t step = 0; step < problem.steps; ++step) {
      if (problem.kind == Stencil::waves) sweep_waves(problem.n, fields);
      else sweep_heat(problem.n, step % 2 ? v : u, step % 2 ? u : v);
    }
  }
};

} // namespace

MakeTrial openmp_stencil(int threads, const StencilProblem &problem, const Shared<StencilArrays> &input) {
  return trial<Sweeps>(threads, problem, input);
}
