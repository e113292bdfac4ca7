# A user's project. The tests copy it out of the tree, with the examples that it builds.
cmake_minimum_required(VERSION 3.18)
project(user LANGUAGES C)
enable_testing()

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cexec GIT_REPOSITORY ${REPOSITORY} GIT_TAG release)
  FetchContent_MakeAvailable(cexec)
else()
  find_package(cexec ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})
endif()

add_executable(own_header own_header.c)
target_link_libraries(own_header PRIVATE cexec::cexec m)

add_executable(whole_file whole_file.c)
target_link_libraries(whole_file PRIVATE cexec::cexec m)
cexec_kernels(whole_file)

if(TARGET cexec::mpi)
  add_executable(with_mpi with_mpi.c)
  target_link_libraries(with_mpi PRIVATE cexec::mpi)
endif()
