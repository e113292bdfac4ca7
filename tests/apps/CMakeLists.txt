cexec_add_test(apps
  SOURCES cg_program.c cg_solver.c matrix_market.c maxwell_physics.c maxwell_program.c real_matrices.c shell.c
  LIBRARIES cg_files maxwell_solver)
add_dependencies(test-apps cexec-cg cexec-maxwell)

find_package(PNG 1.6 QUIET)
target_compile_definitions(test-apps PRIVATE
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:cexec-cg>" HAS_LIBPNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_link_libraries(test-apps PRIVATE PNG::PNG)
endif()
