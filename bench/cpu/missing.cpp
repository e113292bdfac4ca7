// The peers that are not installed.
#include "cpu/array_rows.hpp"
#include "cpu/openmp.hpp"
#include "cpu/runtimes.hpp"

#ifndef HAVE_ONETBB
Runtime onetbb_runtime() { return {}; }
ArrayJob onetbb_sort(int) { return {}; }
ArrayJob onetbb_scan(int) { return {}; }
ArrayJob onetbb_reduce(int) { return {}; }
#endif

#ifndef HAVE_HIGHWAY
ArrayJob highway_sort() { return {}; }
#endif

#ifndef HAVE_OPENMP
Runtime openmp_runtime() { return {}; }
MakeTrial openmp_cg(int, const CgProblem &) { return {}; }
MakeTrial openmp_updates(int, const UpdateProblem &) { return {}; }
MakeTrial openmp_orbits(int, int64_t) { return {}; }
MakeTrial openmp_projection(int, int64_t, int64_t) { return {}; }
MakeTrial openmp_cholesky(int, const tiled_matrix &) { return {}; }
MakeTrial openmp_stencil(int, const StencilProblem &, const Shared<StencilArrays> &) { return {}; }
MakeTrial openmp_teams(int, const Shared<TeamArrays> &) { return {}; }
#endif

#ifndef HAVE_PTHREADPOOL
Runtime pthreadpool_runtime() { return {}; }
#endif

#ifndef HAVE_TASKFLOW
Runtime taskflow_runtime() { return {}; }
#endif
