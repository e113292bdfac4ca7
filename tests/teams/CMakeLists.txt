set(CEXEC_TEAM_SEEDS "1;12" CACHE STRING "The first seed of the generated team kernels, and how many there are")
mark_as_advanced(CEXEC_TEAM_SEEDS)
add_executable(teams-generate generate.c)
target_include_directories(teams-generate PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_custom_command(OUTPUT generated.c COMMAND teams-generate ${CEXEC_TEAM_SEEDS} generated.c DEPENDS teams-generate)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/generated.c PROPERTIES COMPILE_OPTIONS "-O0;-w")

cexec_add_test(teams INTERNAL
  SOURCES behaviour.c compare.c natural.c refusals.c sizes.c ../lang/compile.c ${CMAKE_CURRENT_BINARY_DIR}/generated.c)
target_compile_definitions(test-teams PRIVATE PRELUDE_FILE="${PROJECT_SOURCE_DIR}/src/lang/emit/prelude.h"
  COROUTINES_FILE="${CMAKE_CURRENT_SOURCE_DIR}/coroutines.h")
