// Tunes a baseline on the machine at hand, as its author would.
#pragma once

#include "harness/row.hpp"

// Times each variant, and returns the fastest, whose note is its name.
std::unique_ptr<Trial> fastest_of(const std::vector<Contender> &variants);
