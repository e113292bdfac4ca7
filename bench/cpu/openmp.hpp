// The numerical baselines. Each returns an empty MakeTrial if OpenMP is not installed.
#pragma once

#include "inputs/poisson.hpp"
#include "subjects/stencils.hpp"
#include "subjects/team_rows.hpp"
#include "subjects/updates.hpp"

MakeTrial openmp_cg(int threads, const CgProblem &problem);
MakeTrial openmp_updates(int threads, const UpdateProblem &problem);
MakeTrial openmp_orbits(int threads, int64_t n);
MakeTrial openmp_projection(int threads, int64_t m, int64_t n);
MakeTrial openmp_cholesky(int threads, const struct tiled_matrix &shape);
MakeTrial openmp_stencil(int threads, const StencilProblem &problem, const Shared<StencilArrays> &input);
MakeTrial openmp_teams(int threads, const Shared<TeamArrays> &input); // LU and the transpose
