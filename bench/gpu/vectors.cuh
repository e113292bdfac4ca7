// What the baselines of the triad and the dot product share.
#pragma once

#include "gpu/baselines.hpp"
#include "gpu/device.cuh"

class VectorTrial : public Trial {
public:
  explicit VectorTrial(const Shared<DeviceVectors> &input) : vectors(input()) {}

  double sample() final {
    return seconds_of([&] {
      launch();
      stream.wait();
    });
  }

protected:
  virtual void launch() = 0;

  std::shared_ptr<DeviceVectors> vectors;
  Stream stream;
  const int64_t n = vectors->n;
  double *const a = vectors->a.get();
  const double *const b = vectors->b.get(), *const c = vectors->c.get();
};

class TriadTrial : public VectorTrial {
public:
  using VectorTrial::VectorTrial;

  Result result() final {
    return vectors->triad_result([&] { sample(); });
  }
};

class DotTrial : public VectorTrial {
public:
  using VectorTrial::VectorTrial;

  Result result() final { return {*sum}; }

protected:
  const std::shared_ptr<double> sum = mapped_value<double>();
};

MakeTrial cub_triad(const Shared<DeviceVectors> &vectors);
MakeTrial cub_dot(const Shared<DeviceVectors> &vectors);
