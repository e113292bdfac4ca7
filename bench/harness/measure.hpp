// Measures one row.
#pragma once

#include "harness/options.hpp"
#include "harness/report.hpp"

#include <bitset>

constexpr size_t most_contenders = 64;

// Kept in shared memory, so that it tells who was at fault when the measuring process has died.
struct Turn {
  size_t contender = most_contenders; // whose turn it is, if anyone's
  std::bitset<most_contenders> barred;
};

// Runs the contenders that are not barred in turn, and compares their results.
// Ends the process if one fails, and with SIGALRM if one's turn passes the time limit.
std::vector<Outcome> measure(const Row &row, const Options &options, Turn &turn);
