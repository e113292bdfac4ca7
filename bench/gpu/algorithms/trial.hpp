// What the contenders of an algorithm's row have in common.
#pragma once

#include "harness/row.hpp"

extern "C" {
#include "gpu/algorithms/subjects.h"
}

class DeviceArrays {
  std::vector<std::shared_ptr<void>> owned;
  template <class T> void allocate(T *&array);

public:
  arrays a{};

  explicit DeviceArrays(int64_t n);
  void reset_outputs() const;

  // Changes with any bit of the outputs, and with their order.
  Result checksum() const;
};

struct Problem {
  std::string name;
  Shared<DeviceArrays> arrays;
  bool in_place; // so each sample must start afresh
};

class AlgorithmTrial : public Trial {
  std::shared_ptr<DeviceArrays> input;
  bool in_place;

protected:
  const arrays a;
  answer got{};

  // Returns when the work has finished.
  virtual void run() = 0;

public:
  explicit AlgorithmTrial(const Problem &problem) : input(problem.arrays()), in_place(problem.in_place), a(input->a) {}

  double sample() final {
    if (in_place) input->reset_outputs();
    return seconds_of([&] { run(); });
  }

  Result result() final {
    input->reset_outputs();
    got = {};
    run();
    Result all = input->checksum();
    all.insert(all.end(), {static_cast<double>(got.integer >> 32), static_cast<double>(got.integer & UINT32_MAX),
                           got.real, static_cast<double>(got.truth)});
    return all;
  }
};

// CUB, where it has the algorithm as one call, and Thrust.
std::vector<Contender> algorithm_peers(const Problem &problem);
