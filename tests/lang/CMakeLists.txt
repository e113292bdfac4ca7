set(fuzzing fuzz/check.c fuzz/mutate.c sample_file.c)
cexec_add_test(lang INTERNAL SOURCES sample.c arrays.c cost.c effects.c expanded.c headers.c limits.c refusals.c threads.c
  compile.c movable.c random_body.c subscripts.c fuzz/seeded.c ${fuzzing})
set_source_files_properties(fuzz/seeded.c PROPERTIES
  COMPILE_DEFINITIONS SEED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
set_source_files_properties(arrays.c movable.c PROPERTIES
  COMPILE_DEFINITIONS PRELUDE_FILE="${PROJECT_SOURCE_DIR}/src/lang/emit/prelude.h")

# Only Clang links it. CONTRIBUTING.md has the flags.
add_executable(fuzz-lang EXCLUDE_FROM_ALL fuzz/target.c ${fuzzing})
target_link_libraries(fuzz-lang PRIVATE cexec_objects)
target_compile_definitions(fuzz-lang PRIVATE _GNU_SOURCE)
target_link_options(fuzz-lang PRIVATE -fsanitize=fuzzer)
