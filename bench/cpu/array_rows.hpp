// Sort, scan and reduce.
#pragma once

#include "subjects/handles.hpp"

// Leaves its result in `out`, which starts as a copy of `in`. Empty for a peer that is not installed.
using ArrayJob = std::function<void(uint32_t *out, const uint32_t *in, int64_t n)>;

ArrayJob onetbb_sort(int threads);
ArrayJob onetbb_scan(int threads);
ArrayJob onetbb_reduce(int threads);
ArrayJob highway_sort();

std::vector<Row> array_rows(const Specs &specs, int threads);
