cexec_add_test(macros INTERNAL SOURCES packing.c pointees.c LIBRARIES cexec_test_steps)

# Runs a script once for each compiler, since the two differ in their flags and messages.
function(script_test name)
  foreach(compiler gcc clang)
    add_test(NAME macros.${name}.${compiler} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
    set_tests_properties(macros.${name}.${compiler} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
      ENVIRONMENT "SOURCE=${PROJECT_SOURCE_DIR};CC=${compiler};${ARGN}")
  endforeach()
endfunction()

# A sanitizer needs its run time in every program.
if(NOT CEXEC_SANITIZE)
  add_executable(macros-show-facts show_facts.c)
  target_link_libraries(macros-show-facts PRIVATE cexec_objects)
  set_target_properties(macros-show-facts PROPERTIES ENABLE_EXPORTS ON) # the plugins call its copy of the library
  script_test(flags_are_recorded SHOW_FACTS=$<TARGET_FILE:macros-show-facts>)
endif()
