# `make bench` builds and runs all that this machine can run. README.md says more.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON) # so that the build folder can be copied to another machine

add_library(bench_harness STATIC
  harness/fastest.cpp harness/measure.cpp harness/options.cpp harness/process.cpp harness/report.cpp harness/suite.cpp)
target_include_directories(bench_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(bench_harness PUBLIC Threads::Threads)

# cexec's contenders get the flags of the programs, and no others.
add_library(bench_subjects STATIC
  inputs/fields.cpp inputs/poisson.cpp subjects/arrays.c subjects/connect.cpp subjects/grids.c subjects/solvers.cpp
  subjects/projection.c subjects/stencils.cpp subjects/tasks.c subjects/team_rows.cpp subjects/teams.c
  subjects/cholesky.c subjects/cholesky_kernels.c subjects/orbits.c subjects/updates.cpp subjects/vectors.c)
target_link_libraries(bench_subjects PUBLIC bench_harness cg_solver maxwell_solver)

add_subdirectory(cpu)
set(runs COMMAND bench-cpu --csv cpu.csv)

if(TARGET cexec_mpi)
  add_subdirectory(mpi)
  # A core for each rank, and MPI's usual busy waiting.
  set(on_two_ranks env OMPI_MCA_hwloc_base_binding_policy=core:overload-allowed OMPI_MCA_mpi_yield_when_idle=0
    ${CEXEC_MPI_LAUNCH} 2)
  list(APPEND runs COMMAND ${on_two_ranks} $<TARGET_FILE:bench-mpi> --csv mpi.csv
    COMMAND ${on_two_ranks} $<TARGET_FILE:bench-mpi-growth>)
else()
  list(APPEND runs COMMAND ${CMAKE_COMMAND} -E echo "The MPI benchmark is missing: it needs Open MPI or MPICH")
endif()

if(CEXEC_HAS_NVCC AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13.0)
  find_package(CUDAToolkit REQUIRED)
  add_subdirectory(gpu)
  list(APPEND runs COMMAND bench-gpu --csv gpu.csv COMMAND bench-thrust --csv thrust.csv)
else()
  list(APPEND runs COMMAND ${CMAKE_COMMAND} -E echo "The GPU benchmarks are missing: they need nvcc 13 or later")
endif()

# Only by hand, since on a CPU's runtime its large rows take very long.
find_package(OpenCL QUIET)
if(OpenCL_FOUND AND CEXEC_OPENCL)
  add_subdirectory(opencl)
endif()

add_custom_target(bench ${runs} USES_TERMINAL VERBATIM)
