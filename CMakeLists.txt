cmake_minimum_required(VERSION 3.18)
project(cexec VERSION 0.1.0 DESCRIPTION "Senders and receivers for C" LANGUAGES C)

option(CEXEC_CUDA "Build the CUDA back end, if the toolkit's headers are found" ON)
option(CEXEC_CUB "Build the module that sorts and scans with CUB, if nvcc is found" ON)
option(CEXEC_BENCH "Build the benchmarks" OFF)
option(CEXEC_WERROR "Treat warnings as errors" OFF)
set(CEXEC_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Flags.cmake)
find_package(Threads REQUIRED)

include(cmake/Nvcc.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

# A project that embeds cexec with add_subdirectory gets the library alone.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  enable_testing()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/apps/CMakeLists.txt)
    add_subdirectory(apps)
  endif()
  add_subdirectory(src/info)
  unset(CMAKE_RUNTIME_OUTPUT_DIRECTORY)

  set(folders examples tests tests/package)
  if(CEXEC_BENCH)
    list(APPEND folders bench)
  endif()
  foreach(folder IN LISTS folders)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()
