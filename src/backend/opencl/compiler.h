/* Compiles generated source for an OpenCL device, and loads the result. */
#ifndef CEXEC_OPENCL_COMPILER_H
#define CEXEC_OPENCL_COMPILER_H

#include "backend/opencl/device.h"

/* A compilation's `architecture` is the number of a device that has a context. */
extern const gpu_compiler opencl_compiler;
extern const gpu_driver opencl_loader;

#endif
