// The baseline that calls OpenCL itself. It takes the first GPU, or else the first device.
#pragma once

#include "inputs/poisson.hpp"

enum class Fusion : bool { none, by_hand };

MakeTrial opencl_cg(const CgProblem &problem, Fusion fusion);

// Prints the device. False if there is none.
bool introduce_opencl();
