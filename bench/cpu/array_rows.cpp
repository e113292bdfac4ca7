#include "cpu/array_rows.hpp"

#include "inputs/noise.hpp"

#include <algorithm>

extern "C" {
#include "subjects/arrays.h"
}

namespace {

struct ArrayProblem {
  int64_t n;
  bool in_place;
};

// The arrays come from cx_alloc for every contender, so that all have the same alignment and page size.
class ArrayTrial : public Trial {
public:
  ArrayTrial(const std::string &spec, const ArrayProblem &given)
      : problem(given), scheduler(open_scheduler(spec)), in(allocate<uint32_t>(scheduler, given.n)),
        out(allocate<uint32_t>(scheduler, given.n)) {
    for (int64_t i = 0; i < problem.n; ++i) in[i] = out[i] = static_cast<uint32_t>((noise(1, i) + 1) * 0x1p31);
  }

  double sample() final {
    if (problem.in_place) std::copy_n(in.get(), problem.n, out.get());
    return seconds_of([&] { run(); });
  }

  Result result() final { return digest(out.get(), problem.n); }

protected:
  virtual void run() = 0;

  ArrayProblem problem;
  Scheduler scheduler;
  Buffer<uint32_t> in, out;
};

class PeerTrial : public ArrayTrial {
  ArrayJob job;

  void run() override { job(out.get(), in.get(), problem.n); }

public:
  PeerTrial(ArrayJob work, const ArrayProblem &given) : ArrayTrial("serial", given), job(std::move(work)) {}
};

using MakeSender = decltype(&array_sort);

class CexecTrial : public ArrayTrial {
  Operation op;

  void run() override { start_and_wait(op.get()); }

public:
  CexecTrial(const std::string &spec, MakeSender make, const ArrayProblem &given)
      : ArrayTrial(spec, given), op(connect(scheduler, make(out.get(), in.get(), given.n))) {}
};

Row array_row(const char *group, const ArrayProblem &problem, const Specs &specs, MakeSender make,
              const std::vector<std::pair<const char *, ArrayJob>> &peers) {
  Row row{group, problem.n, milliseconds, "call", 1};
  add_subjects(row, specs, trial<CexecTrial, std::string, MakeSender, ArrayProblem>, make, problem);
  for (const auto &[name, job] : peers)
    row.contenders.push_back({name, job ? trial<PeerTrial>(job, problem) : MakeTrial()});
  return row;
}

} // namespace

std::vector<Row> array_rows(const Specs &specs, int threads) {
  return {array_row("sort", {10'000'000, true}, specs, array_sort,
                    {{"oneTBB", onetbb_sort(threads)}, {"vqsort, one thread", highway_sort()}}),
          array_row("scan", {1 << 24, false}, specs, array_scan, {{"oneTBB", onetbb_scan(threads)}}),
          array_row("reduce", {1 << 24, false}, specs, array_reduce, {{"oneTBB", onetbb_reduce(threads)}})};
}
