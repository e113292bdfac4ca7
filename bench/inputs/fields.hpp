// The grid that the Maxwell contenders advance: random fields in random materials.
#pragma once

#include "harness/row.hpp"

#include <cexec/cexec.h>

extern "C" {
#include "maxwell/grid.h"
}

struct Fields {
  explicit Fields(int64_t size);
  Fields(const Fields &) = delete;
  ~Fields();

  int64_t cells() const { return grid.size * grid.size; }
  size_t array_bytes() const { return cells() * sizeof(float); }

  maxwell_grid grid{};
  std::vector<float> final_ez; // where a contender puts its result
};

struct MaxwellProblem {
  Shared<Fields> fields;
  int64_t steps;
};
