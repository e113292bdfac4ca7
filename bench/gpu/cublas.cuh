// cuBLAS, with destructors and exceptions.
#pragma once

#include "gpu/device.cuh"

#include <cublas_v2.h>

inline void check(cublasStatus_t status, const char *call) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string(call) + ": " + cublasGetStatusString(status));
}

inline Owned<cublasHandle_t> open_cublas(const Stream &stream) {
  cublasHandle_t handle = nullptr;
  CHECK(cublasCreate(&handle));
  Owned<cublasHandle_t> owned(handle, cublasDestroy);
  CHECK(cublasSetStream(handle, stream));
  return owned;
}
