# Runs the programs as a user would, for this suite and for others.
add_library(cexec_test_shell OBJECT shell.c)
target_link_libraries(cexec_test_shell PRIVATE cexec_harness cexec)
target_compile_definitions(cexec_test_shell PRIVATE PROGRAM_FOLDER="$<TARGET_FILE_DIR:cexec-cg>")

cexec_add_test(apps
  SOURCES cg_program.c cg_solver.c matrix_market.c maxwell_physics.c maxwell_program.c real_matrices.c
  LIBRARIES cexec_test_shell cg_files maxwell_solver)
add_dependencies(test-apps cexec-cg cexec-maxwell)

find_package(PNG 1.6 QUIET)
target_compile_definitions(test-apps PRIVATE HAS_LIBPNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_link_libraries(test-apps PRIVATE PNG::PNG)
endif()
