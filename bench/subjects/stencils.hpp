// Stencil loops, for the rows that show what tiles gain.
#pragma once

#include "subjects/handles.hpp"

extern "C" {
#include "subjects/grids.h"
}

enum class Stencil { plate, cube, waves };

struct StencilProblem {
  Stencil kind;
  int64_t n, steps;

  int64_t cells() const { return kind == Stencil::cube ? n * n * n : n * n; }
};

// The contenders of a row take turns on the same arrays, which come from cx_alloc.
struct StencilArrays {
  explicit StencilArrays(const StencilProblem &problem);

  Scheduler allocator = open_scheduler("threads");
  std::vector<Buffer<double>> heat;
  std::vector<Buffer<float>> waves;
};

class StencilTrial : public Trial {
public:
  StencilTrial(const StencilProblem &given, const Shared<StencilArrays> &input);

  double sample() final;
  Result result() final;

protected:
  virtual void run() = 0;

  StencilProblem problem;
  std::shared_ptr<StencilArrays> arrays;
  double *u = nullptr, *v = nullptr;
  wave_fields fields{};
};

MakeTrial cexec_stencil(const std::string &spec, const StencilProblem &problem, const Shared<StencilArrays> &input);
