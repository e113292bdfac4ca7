// The problem of examples/multigrid, with noise for its right side.
#pragma once

#include "gpu/baselines.hpp"

#include <cmath>

// A solve tests for convergence in every iteration, but against 0, so it runs them all.
struct MultigridProblem {
  int64_t side, iterations;
  double tolerance = 0;
  Shared<DeviceNoise> f = shared<DeviceNoise>(points());

  int64_t points() const { return (side + 1) * (side + 1) * (side + 1); }
};

// Any preconditioner leads to the same solution. How far the residual fell shows that the V-cycles agree too.
inline Result multigrid_result(Result digest_of_solution, int64_t iterations, double reduction) {
  digest_of_solution.insert(digest_of_solution.end(), {static_cast<double>(iterations), std::log(reduction)});
  return digest_of_solution;
}

std::vector<Contender> multigrid_baselines(const MultigridProblem &problem);
