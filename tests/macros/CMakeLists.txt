cexec_add_test(macros INTERNAL SOURCES extents.c packing.c parameters.c pointees.c preprocessed.c
  LIBRARIES cexec_test_steps)

# Runs a script once for each compiler, since the two differ in their flags and messages.
function(script_test name)
  foreach(compiler gcc clang)
    add_test(NAME macros.${name}.${compiler} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
    set_tests_properties(macros.${name}.${compiler} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
      ENVIRONMENT "SOURCE=${PROJECT_SOURCE_DIR};CC=${compiler};${ARGN}")
  endforeach()
endfunction()

script_test(first_release_compiles)
script_test(slips_are_named)

# A sanitizer needs its run time in every program.
if(NOT CEXEC_SANITIZE)
  foreach(topic facts source)
    add_executable(macros-show-${topic} show_${topic}.c)
    target_link_libraries(macros-show-${topic} PRIVATE cexec_objects)
    set_target_properties(macros-show-${topic} PROPERTIES ENABLE_EXPORTS ON) # plugins call its copy of the library
  endforeach()
  script_test(flags_are_recorded SHOW=$<TARGET_FILE:macros-show-facts>)
  script_test(appended_text_is_registered SHOW=$<TARGET_FILE:macros-show-source>)
  script_test(versions_round_alike LIBRARY=$<TARGET_FILE:cexec>)
endif()
