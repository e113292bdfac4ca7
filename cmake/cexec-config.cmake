# find_package(cexec) gives cexec::cexec and cexec_kernels(). With COMPONENTS mpi it also gives cexec::mpi, and only
# then looks for MPI.
include("${CMAKE_CURRENT_LIST_DIR}/cexec-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cexec-kernels.cmake")

if("mpi" IN_LIST cexec_FIND_COMPONENTS AND EXISTS "${CMAKE_CURRENT_LIST_DIR}/cexec-mpi-targets.cmake")
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/cexec-mpi-targets.cmake")
    set(cexec_mpi_FOUND TRUE)
  endif()
endif()

foreach(cexec_component IN LISTS cexec_FIND_COMPONENTS)
  if(cexec_FIND_REQUIRED_${cexec_component} AND NOT cexec_${cexec_component}_FOUND)
    set(cexec_FOUND FALSE)
    set(cexec_NOT_FOUND_MESSAGE
      "The component ${cexec_component} is missing. The only one is mpi, which needs cexec-mpi and an MPI for C.")
  endif()
endforeach()
