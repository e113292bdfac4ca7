// The solvers of examples/, with destructors and exceptions.
#pragma once

#include "subjects/handles.hpp"

extern "C" {
#include "multigrid/solver.h"
#include "nonlinear_heat/solver.h"
}

using Multigrid = Handle<multigrid, multigrid_destroy>;
using HeatCube = Handle<heat_cube, heat_destroy>;

inline Multigrid create_multigrid(const Scheduler &scheduler, int64_t side) {
  Multigrid solver(multigrid_create(scheduler.get(), side));
  if (!solver) throw std::bad_alloc();
  return solver;
}

inline HeatCube create_heat_cube(const Scheduler &scheduler, int64_t n) {
  HeatCube cube(heat_create(scheduler.get(), n));
  if (!cube) throw std::bad_alloc();
  return cube;
}
