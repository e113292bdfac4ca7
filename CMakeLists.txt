cmake_minimum_required(VERSION 3.18)
project(cexec VERSION 0.2.0 DESCRIPTION "Senders and receivers for C" LANGUAGES C)

# A project that embeds cexec gets the shared library and cexec-cc, and no other language or package unless it asks.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)

option(CEXEC_CUDA "Build the CUDA back end, if the toolkit's headers are found" ON)
option(CEXEC_OPENCL "Build the OpenCL back end, if its headers are found" ON)
option(CEXEC_CUB "Build the module that sorts and scans with CUB, if nvcc is found" ${is_top_level})
option(CEXEC_MPI "Build cexec-mpi, if MPI is found" ${is_top_level})
option(CEXEC_BENCH "Build the benchmarks" OFF)
option(CEXEC_WERROR "Treat warnings as errors" OFF)
set(CEXEC_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
find_package(Threads REQUIRED)
include(cmake/Nvcc.cmake)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cexec)
add_subdirectory(src)
add_subdirectory(tools/cexec-cc)
include(cmake/cexec-kernels.cmake)
include(cmake/Install.cmake)
if(NOT is_top_level)
  return()
endif()

enable_testing()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_subdirectory(apps)
add_subdirectory(tools/cexec-info)
unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)
include(cmake/Package.cmake)

# Under ASan, optimising the tests' own code takes far longer than it saves.
if(CEXEC_SANITIZE MATCHES address)
  add_compile_options(-O0)
endif()
add_subdirectory(examples)
add_subdirectory(tests)
if(CEXEC_BENCH)
  add_subdirectory(bench)
endif()
