/* NVRTC, behind the disk cache. Its architectures are numbered as 90 for sm_90. */
#ifndef CEXEC_CUDA_COMPILER_H
#define CEXEC_CUDA_COMPILER_H

#include "backend/gpu/device.h"

extern const gpu_compiler cuda_compiler;

#endif
