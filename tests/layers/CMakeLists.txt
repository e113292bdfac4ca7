function(layers_test name root)
  add_test(NAME layers.${name} COMMAND ${CMAKE_COMMAND} -DROOT=${root} -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
endfunction()

layers_test(no_folder_includes_one_above_it ${PROJECT_SOURCE_DIR}/src)

# The check itself, on a tree of one file.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/upward/pool/deep/file.c "#include \"base/heap.h\"\n#include \"plan/plan.h\"\n")
layers_test(an_upward_include_is_named ${CMAKE_CURRENT_BINARY_DIR}/upward)
set_tests_properties(layers.an_upward_include_is_named PROPERTIES
  PASS_REGULAR_EXPRESSION "pool/deep/file.c includes plan/plan.h" FAIL_REGULAR_EXPRESSION "base/heap.h")
