// The rows of kernels with CX_EACH loops, for any scheduler. The caller adds the baselines.
#pragma once

#include "subjects/handles.hpp"

enum class TeamWork { lu, sparse, transpose, product };

// The arrays are a scheduler's, and all contenders of a row take turns with them.
struct TeamArrays {
  TeamArrays(TeamWork given_work, int64_t given_n, const std::string &spec);

  // Gives `out` the values that a pass starts from.
  void reset() const;
  Result result() const;

  TeamWork work;
  int64_t n; // blocks, rows, or the side of a matrix
  int64_t out_count;
  Scheduler scheduler;
  Buffer<double> a, b, out; // in a sparse product: the values, x and y
  Buffer<int32_t> start, columns, pivots;
};

class TeamTrial : public Trial {
public:
  explicit TeamTrial(const Shared<TeamArrays> &input) : arrays(input()) {}

  double sample() final;
  Result result() final { return arrays->result(); }

protected:
  virtual void run() = 0; // one pass, with its wait

  std::shared_ptr<TeamArrays> arrays;
};

// The arrays belong to the first spec.
std::pair<Row, Shared<TeamArrays>> team_row(TeamWork work, int64_t n, const Specs &specs);
