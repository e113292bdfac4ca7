// The row of a reduction into an array: `m` dot products with one vector of `n` elements.
#pragma once

#include "subjects/handles.hpp"

Row projection_row(int64_t m, int64_t n, const Specs &specs);
