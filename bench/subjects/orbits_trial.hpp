// Orbits of which only the first tenth are long.
#pragma once

#include "subjects/handles.hpp"

#include <algorithm>

extern "C" {
#include "subjects/orbits.h"
}

class Orbits : public Trial {
  static constexpr int long_orbit = 5000;
  std::vector<int> steps;
  std::vector<double> ends;

protected:
  orbits all;

public:
  static constexpr int loops = 10; // in one sample

  explicit Orbits(int64_t n) : steps(n, 1), ends(n), all{n, steps.data(), ends.data()} {
    std::fill_n(steps.begin(), n / 10, long_orbit);
  }

  virtual void run() = 0;

  double sample() override {
    return seconds_of([&] {
      for (int k = 0; k < loops; ++k) run();
    });
  }

  Result result() override { return ends; }
};

using BuildOrbits = cx_sender *(*)(orbits *);

class CexecOrbits : public Orbits {
  Operation op;

public:
  CexecOrbits(const std::string &spec, BuildOrbits build, int64_t n)
      : Orbits(n), op(connect(open_scheduler(spec), build(&all))) {}

  void run() override { start_and_wait(op.get()); }
};
