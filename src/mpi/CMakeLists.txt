# The optional library cexec-mpi. Other folders ask `if(TARGET cexec_mpi)`.
if(NOT CEXEC_MPI)
  return()
endif()
find_package(MPI 3.1 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI (package libopenmpi-dev or libmpich-dev): cexec-mpi and cexec-maxwell-mpi are left out")
  return()
endif()

add_library(cexec_mpi_objects OBJECT lanes.c library.c message.c senders.c staging.c types.c)
set_target_properties(cexec_mpi_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(cexec_mpi_objects PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cexec_mpi_objects PRIVATE MPI::MPI_C)

add_library(cexec_mpi SHARED $<TARGET_OBJECTS:cexec_mpi_objects>)
add_library(cexec::mpi ALIAS cexec_mpi)
set_target_properties(cexec_mpi PROPERTIES OUTPUT_NAME cexec-mpi VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
target_link_libraries(cexec_mpi PUBLIC cexec MPI::MPI_C PRIVATE Threads::Threads)

add_sealed_archive(cexec_mpi_static cexec-mpi cexec_mpi_objects)
target_link_libraries(cexec_mpi_static INTERFACE cexec_static MPI::MPI_C)

# How the tests, the example and the benchmark start ranks: append their number and a command.
set(CEXEC_MPI_LAUNCH env MPIEXEC=${MPIEXEC_EXECUTABLE} sh ${PROJECT_SOURCE_DIR}/tests/mpi/launch.sh CACHE INTERNAL "")
