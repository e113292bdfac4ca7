# Runs the programs as a user would, for this suite and for others.
add_library(cexec_test_shell OBJECT shell.c)
target_link_libraries(cexec_test_shell PRIVATE cexec_harness cexec)
target_compile_definitions(cexec_test_shell PRIVATE PROGRAM_FOLDER="$<TARGET_FILE_DIR:cexec-cg>")

cexec_add_test(apps
  SOURCES cg_program.c cg_solver.c matrix_market.c maxwell_physics.c maxwell_program.c packed_files.c
          real_matrices.c
  LIBRARIES cexec_test_shell cg_files maxwell_solver)
add_dependencies(test-apps cexec-cg cexec-maxwell)

# cexec-cg as it is built where there is no libarchive. The linker then takes nothing from cg_files that needs it.
set(cg ${PROJECT_SOURCE_DIR}/apps/cg)
add_executable(cg-without-libarchive ${cg}/main.c ${cg}/report.c ${cg}/input/unpack_absent.c)
target_compile_definitions(cg-without-libarchive PRIVATE _GNU_SOURCE)
target_link_libraries(cg-without-libarchive PRIVATE cg_files)
set_target_properties(cg-without-libarchive PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin BUILD_RPATH "$ORIGIN")
add_dependencies(test-apps cg-without-libarchive)

target_compile_definitions(test-apps PRIVATE
  HAS_LIBARCHIVE=$<IN_LIST:LibArchive::LibArchive,$<TARGET_PROPERTY:cg_files,LINK_LIBRARIES>>)

find_package(PNG 1.6 QUIET)
target_compile_definitions(test-apps PRIVATE HAS_LIBPNG=$<BOOL:${PNG_FOUND}>)
if(PNG_FOUND)
  target_link_libraries(test-apps PRIVATE PNG::PNG)
endif()
