// The system that conjugate gradients solve: a five-point Laplacian in compressed rows, and a random right side.
#pragma once

#include "harness/row.hpp"

extern "C" {
#include "cg/csr.h"
}

struct Poisson {
  explicit Poisson(int64_t grid_side);
  Poisson(int64_t grid_side, int reach); // with all points that near in both directions, and not five
  Poisson(const Poisson &) = delete;
  ~Poisson();

  int32_t entries() const { return a.row_start[a.n]; }

  int64_t side;
  csr_matrix a{};
  std::vector<double> b;
};

// A solve starts from x = 0. It tests for convergence in every iteration, but against 0, so it runs them all.
struct CgProblem {
  Shared<Poisson> system;
  int64_t iterations;
  double target = 0; // for r·r

  bool goes_on(int64_t done, double rr) const { return rr >= target && done < iterations; }
};

// A row without contenders, and their problem. There are as many iterations as make about `work` updates of unknowns.
std::pair<Row, CgProblem> cg_row(const std::string &group, int64_t side, int64_t work);

// Throws unless all of the problem's iterations were run.
Result cg_result_of(const CgProblem &problem, int64_t iterations, const double *x);
