# Sets CEXEC_HAS_NVCC. Only the CUB module and the benchmarks' baselines need nvcc.
set(CEXEC_HAS_NVCC OFF)
if(NOT CEXEC_CUDA OR NOT (CEXEC_CUB OR CEXEC_BENCH))
  return()
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()

# For this machine's GPU if it has one, and else for an H100.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capability ERROR_QUIET)
  set(architecture 90)
  if(capability MATCHES "^([0-9]+)\\.([0-9])")
    set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "The GPU that nvcc compiles for")
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CEXEC_HAS_NVCC ON)
