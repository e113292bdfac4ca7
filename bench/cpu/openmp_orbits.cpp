// An uneven loop, with a dynamic schedule.
#include "cpu/openmp.hpp"
#include "subjects/orbits_trial.hpp"

namespace {

class OpenMpOrbits : public Orbits {
  int threads;

public:
  OpenMpOrbits(int given_threads, int64_t n) : Orbits(n), threads(given_threads) {}

  void run() override {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t i = 0; i < all.count; ++i) all.ends[i] = orbit_end(i, all.steps[i]);
  }
};

} // namespace

MakeTrial openmp_orbits(int threads, int64_t n) { return trial<OpenMpOrbits>(threads, n); }
