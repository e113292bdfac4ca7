// What planning the pipeline of cexec-cg costs.
#pragma once

#include "harness/row.hpp"

// The first connect of a new process with an empty kernel cache. For a row that forks.
MakeTrial cexec_cold_connect(const std::string &spec, int64_t unknowns);

// Later connects, each with another size, other scalars and other pointers than the one before.
MakeTrial cexec_reconnect(const std::string &spec, int64_t most_unknowns);

// Short solves through cx_run, each with other arguments than the one before, against restarts of one operation.
Row small_solve_row(const std::vector<std::string> &specs);
