# For this machine's GPU if it has one, and else for an H100.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capability ERROR_QUIET)
  set(architecture 90)
  if(capability MATCHES "^([0-9]+)\\.([0-9])")
    set(architecture ${CMAKE_MATCH_1}${CMAKE_MATCH_2})
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architecture} CACHE STRING "The GPU that the baselines are compiled for")
endif()
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)

add_executable(bench-gpu main.cpp cccl.cu cg.cu cublas.cu dot.cu maxwell.cu vectors.cu)
target_link_libraries(bench-gpu PRIVATE bench_subjects CUDA::cublas CUDA::cusparse)
