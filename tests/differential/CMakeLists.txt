# Random programs as kernels, against the host's compiler. See compare.sh for longer runs.
# The script chooses its own compilers and flags, so a sanitized build would only repeat it.
if(CEXEC_SANITIZE)
  return()
endif()

add_executable(differential-run run.c)
target_link_libraries(differential-run PRIVATE cexec ${CMAKE_DL_LIBS})
add_executable(differential-layouts layouts.c)
target_include_directories(differential-layouts PRIVATE ${PROJECT_SOURCE_DIR}/tests)

function(differential_test kind first count spec compiler)
  string(REGEX MATCH "jit|cuda" target ${spec})
  set(name differential.${kind}.${compiler}.${target})
  add_test(NAME ${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh
    ${CMAKE_CURRENT_BINARY_DIR} ${kind} ${first} ${count} ${spec} ${compiler})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT JOBS=1)
endfunction()

foreach(spec serial,jit=on cuda)
  differential_test(csmith 1 14 ${spec} gcc)
  differential_test(csmith 15 14 ${spec} clang)
  differential_test(layouts 1 4 ${spec} gcc)
  differential_test(layouts 5 4 ${spec} clang)
endforeach()
