// The task runtimes. inputs/tasks.h says what each job does to the counters.
#pragma once

#include "inputs/tasks.h"

#include <cstdint>
#include <functional>
#include <string>

// Does the work once, and waits for it.
using Job = std::function<void()>;
using MakeJob = std::function<Job(int threads, uint32_t *counters)>;

// A member is empty if the runtime has no such concept, and all are if it is not installed.
struct Runtime {
  MakeJob chain, chain_again; // built and run; built once, and run again
  MakeJob fork, fork_again;
  MakeJob submit, bulk, spawn, fib;
};

// The spec, and not `threads`, says how many threads cexec uses.
Runtime cexec_runtime(const std::string &spec);

Runtime onetbb_runtime();
Runtime openmp_runtime();
Runtime pthreadpool_runtime();
Runtime taskflow_runtime();
