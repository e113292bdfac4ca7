# What `make install` puts in place. Nothing installed names its prefix, so the tree can be moved.
install(TARGETS cexec cexec_static)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/cexec TYPE INCLUDE)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix ${pc_to_prefix})
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/cexec.pc.in cexec.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cexec.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# For the programs, which apps/ installs.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
