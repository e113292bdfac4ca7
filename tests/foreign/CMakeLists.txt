# cexec inside other people's programs. These need a GPU, and are skipped without one.
get_target_property(has_cuda cexec_objects CEXEC_HAS_CUDA)
if(NOT has_cuda)
  return()
endif()

add_library(foreign_pipelines SHARED pipelines.c)
target_link_libraries(foreign_pipelines PRIVATE cexec)
set_target_properties(foreign_pipelines PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin BUILD_RPATH "$ORIGIN")

find_package(CUDAToolkit 12.4 QUIET)
if(TARGET CUDA::cudart)
  cexec_add_test(cuda-runtime SOURCES cuda/capture.c cuda/forbidden_nodes.c cuda/program.c cuda/runtime.c
    LIBRARIES cexec_test_steps foreign_pipelines CUDA::cudart ${CMAKE_DL_LIBS})
  set_tests_properties(cuda-runtime PROPERTIES SKIP_REGULAR_EXPRESSION "(^|\n)0 passed, 0 failed")
endif()

# Python cannot load a library that was built with a sanitizer.
find_program(CEXEC_TEST_PYTHON python3)
if(CEXEC_TEST_PYTHON AND NOT CEXEC_SANITIZE)
  add_test(NAME pytorch COMMAND ${CEXEC_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/from_pytorch.py
    $<TARGET_FILE:cexec> $<TARGET_FILE:foreign_pipelines>)
  set_tests_properties(pytorch PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT CEXEC_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/bin/kernel-cache)
endif()
