// Every algorithm on a GPU, against the time and the results of Thrust and CUB.
#include "gpu/algorithms/trial.hpp"
#include "gpu/baselines.hpp"
#include "harness/suite.hpp"
#include "subjects/handles.hpp"

#include <set>

namespace {

class CexecAlgorithm : public AlgorithmTrial {
  Operation op;

  void run() override { start_and_wait(op.get()); }

public:
  CexecAlgorithm(const std::string &spec, const Problem &problem)
      : AlgorithmTrial(problem), op(connect(open_scheduler(spec), algorithm_subject(problem.name.c_str(), a, &got))) {}
};

Row algorithm_row(const std::string &name, int64_t size, const Specs &specs) {
  const std::set<std::string> in_place = {"partition",   "sort",           "sort_comparator",
                                          "sort_by_key", "segmented_sort", "pipeline"};
  const Problem problem{name, shared<DeviceArrays>(size), in_place.count(name) > 0};
  Row row{name, size, microseconds, "call", 1};
  add_subjects(row, specs, trial<CexecAlgorithm, std::string, Problem>, problem);
  for (const Contender &peer : algorithm_peers(problem)) row.contenders.push_back(peer);
  return row;
}

constexpr const char *every_algorithm[] = {"fill",
                                           "sequence",
                                           "gather",
                                           "scatter",
                                           "reverse",
                                           "reduce",
                                           "inner_product",
                                           "min_element",
                                           "max_element",
                                           "count_if",
                                           "find_if",
                                           "equal",
                                           "is_sorted",
                                           "histogram",
                                           "scan",
                                           "scan_float",
                                           "exclusive_scan",
                                           "inclusive_scan_by_key",
                                           "exclusive_scan_by_key",
                                           "reduce_by_key",
                                           "copy_if",
                                           "remove_if",
                                           "partition",
                                           "unique",
                                           "sort",
                                           "sort_comparator",
                                           "sort_by_key",
                                           "merge",
                                           "lower_bound",
                                           "upper_bound",
                                           "adjacent_difference",
                                           "mismatch",
                                           "unique_by_key",
                                           "segmented_reduce",
                                           "segmented_sort",
                                           "set_union",
                                           "set_intersection",
                                           "set_difference",
                                           "set_symmetric_difference"};

std::vector<Row> algorithm_rows(const Specs &added) {
  const Specs specs = Specs{"cuda"} + added;
  std::vector<Row> rows;
  for (const char *name : {"reduce", "scan", "scan_float", "sort", "copy_if", "reduce_by_key"})
    rows.push_back(algorithm_row(name, 1 << 28, specs));
  rows.push_back(algorithm_row("pipeline", 10000, specs));
  for (const int64_t size : {3000017, 1 << 26})
    for (const char *name : every_algorithm) rows.push_back(algorithm_row(name, size, specs));
  return rows;
}

} // namespace

int main(int argc, char **argv) { return run_suite(argc, argv, {5, 30, algorithm_rows, introduce_gpu}); }
