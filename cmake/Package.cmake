# What `make` builds, and what `make package` makes of it: one tarball, and a .deb for each component.
add_custom_target(cexec_installed)
foreach(target cexec cexec_static cexec_modules cexec-cc cexec-info cexec-cg cexec-maxwell
               cexec_mpi cexec_mpi_static cexec-maxwell-mpi)
  if(TARGET ${target})
    add_dependencies(cexec_installed ${target})
  endif()
endforeach()
set(CMAKE_SKIP_INSTALL_ALL_DEPENDENCY ON) # or packaging would build the tests

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME cexec-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "cexec" CACHE STRING "The Maintainer of the .deb files")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

# The driver and NVRTC are loaded at run time, so no package depends on CUDA.
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
  list(APPEND CPACK_GENERATOR DEB)
else()
  message(STATUS "cexec: `make package` will make no .deb, which needs the packages dpkg-dev and file")
endif()
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/src)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_CEXEC_PACKAGE_NAME cexec)
set(CPACK_DEBIAN_CEXEC_DESCRIPTION "Kernels in plain C, composed into pipelines that run on CPU threads or a GPU.")
set(CPACK_DEBIAN_CEXEC-MPI_PACKAGE_NAME cexec-mpi)
set(CPACK_DEBIAN_CEXEC-MPI_DESCRIPTION "Senders for MPI messages.")
set(CPACK_DEBIAN_CEXEC-MPI_PACKAGE_DEPENDS "cexec (= ${PROJECT_VERSION})")
include(CPack)
