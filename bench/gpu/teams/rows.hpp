// The rows of kernels with CX_EACH loops, beside the CUDA that one would write for them.
#pragma once

#include "subjects/handles.hpp"

std::vector<Row> team_rows(const Specs &specs);
