// The kernel's own loops, with a reduction into an array section.
#include "cpu/openmp.hpp"
#include "subjects/projection_trial.hpp"

#include <algorithm>

namespace {

void project(int threads, int64_t m, int64_t n, const double *__restrict basis, const double *__restrict w, double *h) {
  std::fill_n(h, m, 0);
#pragma omp parallel for num_threads(threads) schedule(static) reduction(+ : h[:m])
  for (int64_t i = 0; i < n; ++i)
    for (int64_t j = 0; j < m; ++j) h[j] += basis[j * n + i] * w[i];
}

class OpenMpProjection : public HostProjection {
  int threads;

public:
  OpenMpProjection(int given_threads, int64_t given_m, int64_t given_n)
      : HostProjection("serial", given_m, given_n), threads(given_threads) {}

  double sample() override {
    return seconds_of([&] { project(threads, m, n, basis.get(), w.get(), h.data()); });
  }
};

} // namespace

MakeTrial openmp_projection(int threads, int64_t m, int64_t n) { return trial<OpenMpProjection>(threads, m, n); }
