// Algorithms that make one pass over their input. Every thread of a block calls these together.
// The order in which sums are joined depends on the size alone, so floating-point results repeat.
// The algorithms are built on the first two files.
#include "strips.cuh"

#include "board.cuh"

#include "runs.cuh"
#include "scans.cuh"
#include "selection.cuh"
#include "sets.cuh"
