// The rows that measure the cost of tasks.
#pragma once

#include "subjects/handles.hpp"

std::vector<Row> task_rows(const Specs &specs, int threads);

// The fib row alone, with no peers.
Row fib_row(const std::string &group, const Specs &specs);
