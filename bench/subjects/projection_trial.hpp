// The CPU's row of a reduction into an array: `m` dot products with one vector of `n` elements.
#pragma once

#include "inputs/noise.hpp"
#include "subjects/handles.hpp"

extern "C" {
#include "subjects/projection.h"
}

// The vectors come from cx_alloc for every contender, so that all have the same alignment and page size.
class HostProjection : public Trial {
protected:
  const int64_t m, n;
  const Scheduler scheduler;
  const Buffer<double> basis = allocate<double>(scheduler, m *n), w = allocate<double>(scheduler, n);
  Result h = Result(m);

public:
  HostProjection(const std::string &spec, int64_t given_m, int64_t given_n)
      : m(given_m), n(given_n), scheduler(open_scheduler(spec)) {
    fill_with_noise(basis.get(), m * n, 1);
    fill_with_noise(w.get(), n, 2);
  }

  Result result() final { return h; }
};

class CexecHostProjection : public HostProjection {
  const Operation op = connect(scheduler, projections(1, m, n, basis.get(), w.get(), h.data()));

public:
  using HostProjection::HostProjection;

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }
};
