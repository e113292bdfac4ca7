// The rows of tiled Cholesky, against a CUDA graph that is built node by node.
#pragma once

#include "subjects/handles.hpp"

std::vector<Row> cholesky_rows(const Specs &specs);
