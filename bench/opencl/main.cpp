// The rows of the OpenCL benchmark. `--spec cuda` adds that scheduler to each.
#include "harness/suite.hpp"
#include "inputs/noise.hpp"
#include "opencl/by_hand.hpp"
#include "subjects/handles.hpp"
#include "subjects/solvers.hpp"

extern "C" {
#include "subjects/vectors.h"
}

namespace {

constexpr int64_t vector_length = 1 << 28;
constexpr double triad_scale = 3;

// Each contender has its own arrays, since no two back ends share memory.
class Vectors : public Trial {
protected:
  Scheduler scheduler;
  Buffer<double> b = noise_on_device(1), c = noise_on_device(2);

  Buffer<double> noise_on_device(uint64_t stream) {
    std::vector<double> values(vector_length);
    fill_with_noise(values.data(), vector_length, stream);
    Buffer<double> there = allocate<double>(scheduler, vector_length);
    copy(scheduler, there.get(), values.data(), vector_length * sizeof(double));
    return there;
  }

  explicit Vectors(const std::string &spec) : scheduler(open_scheduler(spec)) {}
};

struct Triad : Vectors {
  Buffer<double> a = allocate<double>(scheduler, vector_length);
  Operation op = connect(scheduler, vector_triad(vector_length, a.get(), b.get(), triad_scale, c.get()));

  explicit Triad(const std::string &spec) : Vectors(spec) {}

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override {
    std::vector<double> values(vector_length);
    copy(scheduler, values.data(), a.get(), vector_length * sizeof(double));
    return digest(values.data(), vector_length);
  }
};

struct Dot : Vectors {
  double sum = 0;
  Operation op = connect(scheduler, vector_dot(vector_length, b.get(), c.get(), &sum));

  explicit Dot(const std::string &spec) : Vectors(spec) {}

  double sample() override {
    return seconds_of([&] { start_and_wait(op.get()); });
  }

  Result result() override { return {sum}; }
};

template <class Subject> Row vector_row(const char *group, int arrays, const Specs &specs) {
  Row row{group, vector_length, microseconds, "pass", 1};
  row.tolerance = 1e-9;
  row.bytes_per_item = double{sizeof(double)} * arrays * vector_length;
  add_subjects(row, specs, trial<Subject, std::string>);
  return row;
}

Row cg(int64_t side, const Specs &specs) {
  auto [row, problem] = cg_row("cg", side, side > 1024 ? 50 << 24 : 100 << 20);
  add_subjects(row, specs, cexec_cg, problem);
  row.contenders.push_back({"OpenCL by hand", opencl_cg(problem, Fusion::none)});
  row.contenders.push_back({"OpenCL, fused by hand", opencl_cg(problem, Fusion::by_hand)});
  return row;
}

Row maxwell(int64_t size, const Specs &specs) {
  const MaxwellProblem problem{shared<Fields>(size), 96};
  Row row{"maxwell", size, microseconds, "step", problem.steps};
  row.tolerance = 1e-4;
  row.bytes_per_item = double{MAXWELL_BYTES_PER_CELL} * size * size;
  add_subjects(row, specs, cexec_maxwell, problem);
  return row;
}

std::vector<Row> opencl_rows(const Specs &added) {
  const Specs specs = Specs{"opencl"} + added;
  return {cg(32, specs),
          cg(128, specs),
          cg(4096, specs),
          maxwell(8192, specs + Specs{"opencl,tile=off"}),
          vector_row<Triad>("triad", 3, specs),
          vector_row<Dot>("dot", 2, specs)};
}

} // namespace

int main(int argc, char **argv) { return run_suite(argc, argv, {5, 60, opencl_rows, introduce_opencl}); }
