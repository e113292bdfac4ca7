// Two updates and a dot product in a loop.
#pragma once

#include "subjects/handles.hpp"

extern "C" {
#include "subjects/vectors.h"
}

struct UpdateProblem {
  int64_t n, rounds;
  bool chained; // the second update and the dot read x; else the steps are those of conjugate gradients
};

// The vectors, which come from cx_alloc for every contender, so that all have the same alignment and page size.
class UpdateTrial : public Trial {
public:
  UpdateTrial(const std::string &spec, const UpdateProblem &problem);

  double sample() final;
  Result result() final;

protected:
  virtual void run() = 0;

  Scheduler scheduler;
  update_loop loop{};

private:
  void reset();

  Buffer<double> x, r, p, q, scalar;
};

MakeTrial cexec_updates(const std::string &spec, const UpdateProblem &problem);
