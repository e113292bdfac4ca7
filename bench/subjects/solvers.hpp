// cexec's contenders that run the source of cexec-cg and cexec-maxwell.
#pragma once

#include "inputs/fields.hpp"
#include "inputs/poisson.hpp"

MakeTrial cexec_cg(const std::string &spec, const CgProblem &problem);
MakeTrial cexec_maxwell(const std::string &spec, const MaxwellProblem &problem);

// The time from a stop request to the end of a loop that would not end by itself.
MakeTrial cexec_stop_cg(const std::string &spec, int64_t side);
MakeTrial cexec_stop_maxwell(const std::string &spec, int64_t size);
