# What a user gets: the headers, the installed tree and the manual.
if(TARGET cexec_mpi)
  find_package(MPI QUIET COMPONENTS C)
  list(JOIN MPI_C_INCLUDE_DIRS : mpi_includes)
  list(JOIN MPI_C_LIBRARIES : mpi_libraries)
  add_library(package_with_mpi OBJECT EXCLUDE_FROM_ALL user/with_mpi.c) # so that the linter knows its flags
  target_link_libraries(package_with_mpi PRIVATE cexec::mpi)
endif()
set(environment
  SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} VERSION=${PROJECT_VERSION} BINDIR=${CMAKE_INSTALL_BINDIR}
  LIBDIR=${CMAKE_INSTALL_LIBDIR} CC=${CMAKE_C_COMPILER} CMAKE=${CMAKE_COMMAND} CPACK=${CMAKE_CPACK_COMMAND}
  NM=${CMAKE_NM} OBJDUMP=${CMAKE_OBJDUMP} WITH_MPI=$<TARGET_EXISTS:cexec_mpi> MPI_INCLUDES=${mpi_includes}
  MPI_LIBRARIES=${mpi_libraries})

function(package_test name)
  add_test(NAME package.${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment}" ${ARGN})
endfunction()

package_test(headers_are_standard_c)
package_test(headers_are_standard_cxx)
package_test(headers_are_embedded)
package_test(kernels_vectorise)
package_test(released_interface_is_kept)
package_test(pointers_are_not_counts)

# A sanitizer adds symbols, and needs its run time in every program.
if(NOT CEXEC_SANITIZE)
  package_test(fetch_content_builds_a_program)
  package_test(first_release_is_refused)
  package_test(plugin_with_the_archive_is_unloaded)
  foreach(name libraries_export_only_the_api pkg_config_builds_a_program find_package_builds_a_program
               packages_build_a_program installed_programs_run)
    package_test(${name} RESOURCE_LOCK install_manifest)
  endforeach()
endif()

add_test(NAME package.manual_quotes_the_examples
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/manual.cmake)
add_test(NAME package.reference_and_links_are_current
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/reference.cmake)

add_library(package_vector_kernels OBJECT EXCLUDE_FROM_ALL vector_kernels.c) # so that the linter knows its flags
target_include_directories(package_vector_kernels PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/apps)
