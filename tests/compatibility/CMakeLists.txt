# 0.1.0/ holds the headers of that release, and never changes. These sources see no others.
add_library(released_programs OBJECT released/algorithms.c released/kernels.c released/senders.c)
target_include_directories(released_programs PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(released_programs SYSTEM PRIVATE 0.1.0)
target_compile_definitions(released_programs PRIVATE _GNU_SOURCE)
cexec_add_test(released SOURCES $<TARGET_OBJECTS:released_programs> LIBRARIES m)

# Two plugins that differ only in a constant, so that one takes the other's address; with each version's headers.
function(add_plugin name value headers)
  add_library(${name} MODULE plugin.c)
  target_compile_definitions(${name} PRIVATE VALUE=${value})
  target_include_directories(${name} SYSTEM PRIVATE ${headers})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin/plugins)
  add_dependencies(test-descriptors ${name})
endfunction()

cexec_add_test(descriptors INTERNAL SOURCES later_versions.c plugins.c LIBRARIES cexec_test_steps)
set_target_properties(test-descriptors PROPERTIES ENABLE_EXPORTS ON) # the plugins call its copy of the library
foreach(value 1 2)
  add_plugin(current${value} ${value} ${PROJECT_SOURCE_DIR}/include)
  add_plugin(released${value} ${value} 0.1.0)
endforeach()
