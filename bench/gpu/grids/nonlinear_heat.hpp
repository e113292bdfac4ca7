// The problem of examples/nonlinear_heat, starting from noise. After each frame the host reads a plane.
#pragma once

#include "gpu/baselines.hpp"

struct NonlinearHeatProblem {
  int64_t n; // cells each way, with the walls
  int64_t frames, steps_per_frame;
  Shared<DeviceNoise> initial = shared<DeviceNoise>(cells());

  int64_t cells() const { return n * n * n; }
  double middle_of(const double *plane) const { return plane[n / 2 * n + n / 2]; }
};

// `probe` is the sum of the middles of the frames' planes.
inline Result nonlinear_heat_result(Result digest_of_u, double t, double probe) {
  digest_of_u.insert(digest_of_u.end(), {t, probe});
  return digest_of_u;
}

std::vector<Contender> nonlinear_heat_baselines(const NonlinearHeatProblem &problem);
