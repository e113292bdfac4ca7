// The command line of a benchmark program.
#pragma once

#include "harness/row.hpp"

struct Options {
  std::vector<std::string> groups; // an empty filter lets everything through
  std::vector<int64_t> sizes;
  std::vector<std::string> only;
  std::vector<std::string> specs;
  std::string csv;
  int rounds = 0;
  int limit_seconds = 0;
  bool list = false;

  // The rows and contenders that pass the filters. Throws if there are none, or if a group is unknown.
  std::vector<Row> select(std::vector<Row> rows) const;
};

// Prints the usage and exits on --help. Throws on a bad argument.
Options parse_options(int argc, char **argv, const Options &defaults);
