# What `make install` puts in place. Nothing installed names its prefix, so the tree can be moved.
# All that needs MPI is in the component cexec-mpi, and the rest in cexec.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/cexec)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# The target is cexec::EXPORTED once installed. COMPONENT also names its files for CMake and pkg-config.
function(cexec_install_library target exported component)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${exported})
  install(TARGETS ${target} EXPORT ${component}-targets COMPONENT ${component}
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${component}-targets NAMESPACE cexec:: DESTINATION ${config_folder} COMPONENT ${component})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${component}.pc.in ${component}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${component}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
    COMPONENT ${component})
  if(is_top_level)
    install(TARGETS ${target}_static COMPONENT ${component})
  else()
    set_target_properties(${target}_static PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

cexec_install_library(cexec cexec cexec)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/cexec TYPE INCLUDE PATTERN mpi.h EXCLUDE PATTERN polled.h EXCLUDE)
write_basic_package_version_file(cexec-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/cexec-config.cmake ${CMAKE_CURRENT_LIST_DIR}/cexec-kernels.cmake
  ${PROJECT_BINARY_DIR}/cexec-config-version.cmake DESTINATION ${config_folder})

if(TARGET cexec_mpi)
  # MPIs have no common name in pkg-config, so cexec-mpi.pc has the flags of the one that it was built with.
  find_package(MPI QUIET COMPONENTS C)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_cflags)
  # In C++, <mpi.h> would otherwise bring in bindings that need a library of their own.
  set(only_c -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX)
  target_compile_definitions(cexec_mpi INTERFACE ${only_c})
  string(JOIN " " mpi_cflags ${mpi_cflags} ${MPI_C_COMPILE_OPTIONS} ${only_c})
  string(JOIN " " mpi_libs ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
  cexec_install_library(cexec_mpi mpi cexec-mpi)
  install(FILES ${PROJECT_SOURCE_DIR}/include/cexec/mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cexec
    COMPONENT cexec-mpi)
endif()

# For the programs, which apps/ installs.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
