// Linear heat on a plate or in a cube, between fixed walls: the loops of subjects/grids.c on a GPU.
#pragma once

#include "gpu/baselines.hpp"

struct HeatProblem {
  int dimensions;
  int64_t n, steps;
  Shared<DeviceNoise> initial = shared<DeviceNoise>(cells()); // of both buffers

  int64_t cells() const { return dimensions == 3 ? n * n * n : n * n; }
};

std::vector<Contender> heat_baselines(const HeatProblem &problem);
