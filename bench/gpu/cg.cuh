// What the GPU baselines of conjugate gradients share.
#pragma once

#include "gpu/device.cuh"
#include "inputs/poisson.hpp"

// The same arrays as cexec-cg's. The baselines of a row take turns with one set.
struct DeviceSystem {
  explicit DeviceSystem(const Shared<Poisson> &input);

  std::shared_ptr<Poisson> host;
  int32_t n;
  std::shared_ptr<int32_t> row_start, columns;
  std::shared_ptr<double> values, b, x, r, p, ap;
};

class CgTrial : public Trial {
public:
  CgTrial(CgProblem given, const Shared<DeviceSystem> &input) : problem(std::move(given)), system(input()) {}

  double sample() final;
  Result result() final;

protected:
  // Solves, and returns the number of iterations. Launches may still be running.
  virtual int64_t solve() = 0;

  void launch_start() const;    // x = 0, r = p = b
  void launch_multiply() const; // ap = A·p

  CgProblem problem;
  std::shared_ptr<DeviceSystem> system;
  Stream stream;
  const int32_t n = system->n;
  double *const x = system->x.get(), *const r = system->r.get();
  double *const p = system->p.get(), *const ap = system->ap.get();
};

MakeTrial cublas_cg(const CgProblem &problem, const Shared<DeviceSystem> &system);
MakeTrial persistent_cg(const CgProblem &problem, const Shared<DeviceSystem> &system);
MakeTrial thrust_cg(const CgProblem &problem, const Shared<DeviceSystem> &system);
