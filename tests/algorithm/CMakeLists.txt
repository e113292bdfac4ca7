cexec_add_test(algorithm
  SOURCES arrays.c assertions.c calls.c dispatch.c elements.c functions.c histograms.c huge.c long.c misuse.c moves.c neighbours.c
          pipelines.c reductions.c scans.c segments.c selections.c sets.c sized.c sorts.c types.c)
add_test(NAME algorithm-jit COMMAND test-algorithm --jit)
cexec_add_test(algorithm-text INTERNAL SOURCES text.c)
set_source_files_properties(text.c PROPERTIES COMPILE_DEFINITIONS
  "C_COMPILER=\"${CMAKE_C_COMPILER}\";HEADERS=\"${PROJECT_SOURCE_DIR}/include\"")
