/* What backend/gpu/ asks of the CUDA driver. Loading stands between gpu_enter and gpu_leave. */
#ifndef CEXEC_CUDA_LOADER_H
#define CEXEC_CUDA_LOADER_H

#include "backend/gpu/device.h"

extern const gpu_driver cuda_loader;

#endif
