# cexec-cc. These kernels have no CX_SHARED and no CX_INCLUDE.
set(sources array_accumulator.c cglm.c intrinsics.c philox.c perlin.c whole_file.c)
cexec_add_test(launcher SOURCES ${sources} LIBRARIES cexec_test_steps)
cexec_kernels(test-launcher DEVICE_ERRORS)
set_source_files_properties(${sources} PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/bin/cexec-cc)

# A sanitizer needs its run time in every program.
if(NOT CEXEC_SANITIZE)
  set(environment SOURCE=${PROJECT_SOURCE_DIR} LAUNCHER=$<TARGET_FILE:cexec-cc> LIBRARY=$<TARGET_FILE_DIR:cexec>)
  foreach(name commands.gcc commands.clang diagnostics.gcc diagnostics.clang sources.gcc sources.clang
               wrappers.gcc)
    string(REPLACE . ";" parts ${name})
    list(POP_FRONT parts script compiler)
    add_test(NAME launcher.${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh)
    set_tests_properties(launcher.${name} PROPERTIES
      SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment};CC=${compiler}")
  endforeach()
endif()
