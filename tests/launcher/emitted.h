#ifndef CEXEC_TESTS_LAUNCHER_EMITTED_H
#define CEXEC_TESTS_LAUNCHER_EMITTED_H

#include "harness/kernels.h"

/* The specs that run what the front end makes of the embedded text. */
enum { ON_EMITTED = ON_JIT | ON_CUDA_AUTO | ON_OPENCL };

#endif
