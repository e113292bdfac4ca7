if(NOT TARGET cexec_mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'built without MPI'; exit 77")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

# Every rank runs the same cases in one process, in the same order.
add_executable(test-mpi
  datatypes.c errors.c groups.c lifetime.c many.c messages.c order.c progress.c staging.c world.c)
target_link_libraries(test-mpi PRIVATE cexec_test_steps cexec::mpi)
set_target_properties(test-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin BUILD_RPATH "$ORIGIN")

function(add_mpi_test name ranks level)
  add_test(NAME mpi.${name} COMMAND ${CEXEC_MPI_LAUNCH} ${ranks} $<TARGET_FILE:test-mpi> --one-process ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES TIMEOUT 600 ENVIRONMENT CEXEC_TEST_MPI_LEVEL=${level})
endfunction()

add_mpi_test(funneled 3 funneled --exclude lifetime)
add_mpi_test(multiple 2 multiple --exclude lifetime)
add_mpi_test(lifetime 2 single lifetime)

cexec_add_test(maxwell-mpi SOURCES maxwell.c LIBRARIES cexec_test_shell)
add_dependencies(test-maxwell-mpi cexec-maxwell cexec-maxwell-mpi)
find_package(PNG 1.6 QUIET)
list(JOIN CEXEC_MPI_LAUNCH " " launch)
target_compile_definitions(test-maxwell-mpi PRIVATE HAS_LIBPNG=$<BOOL:${PNG_FOUND}> LAUNCH="${launch}")
