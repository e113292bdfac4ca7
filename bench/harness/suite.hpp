// The body of a benchmark program.
#pragma once

#include "harness/options.hpp"

struct Suite {
  int rounds;
  int limit_seconds;

  // Describes the rows, and starts nothing. `specs` are the schedulers that the user added.
  std::function<std::vector<Row>(const std::vector<std::string> &specs)> rows;

  // Prints what is being measured. Returns false if this machine cannot run the suite.
  std::function<bool()> introduce;
};

// Returns the exit code: 0 if all is well, 1 if a contender failed or disagreed, 2 for bad arguments.
int run_suite(int argc, char **argv, const Suite &suite);
