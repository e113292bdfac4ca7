// The rows about generated code: how long it takes to make, to find again, and to run. They need no nvcc.
#pragma once

#include "subjects/handles.hpp"

Row cold_multigrid_row(int64_t side, const Specs &specs);
Row cold_tiles_row(bool is_maxwell, int64_t n, const Specs &specs);
Row warm_sort_row(int64_t n, const Specs &specs);
Row long_body_row(int64_t n, const Specs &specs);
