// The peers that are not installed.
#include "cpu/openmp.hpp"
#include "cpu/runtimes.hpp"

#ifndef HAVE_ONETBB
Runtime onetbb_runtime() { return {}; }
#endif

#ifndef HAVE_OPENMP
Runtime openmp_runtime() { return {}; }
MakeTrial openmp_cg(int, const CgProblem &) { return {}; }
MakeTrial openmp_updates(int, const UpdateProblem &) { return {}; }
#endif

#ifndef HAVE_PTHREADPOOL
Runtime pthreadpool_runtime() { return {}; }
#endif

#ifndef HAVE_TASKFLOW
Runtime taskflow_runtime() { return {}; }
#endif
