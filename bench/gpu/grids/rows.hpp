// The rows of codes on grids, without the copy that shows the memory's bandwidth.
#pragma once

#include "subjects/handles.hpp"

Row heat_row(int dimensions, int64_t n, const Specs &specs);
Row multigrid_row(int64_t side, const Specs &specs);
Row nonlinear_heat_row(int64_t side, const Specs &specs); // without the walls
