get_target_property(has_cuda cexec_objects CEXEC_HAS_CUDA)
if(NOT has_cuda)
  return()
endif()

# It has the driver's soname, so a test that opens it by its path makes the library use it too.
add_library(fake_driver SHARED fake_driver.c fake_capture.c)
target_include_directories(fake_driver PRIVATE $<TARGET_PROPERTY:cexec_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_include_directories(fake_driver SYSTEM PRIVATE
  $<TARGET_PROPERTY:cexec_objects,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_compile_definitions(fake_driver PRIVATE _GNU_SOURCE)
set_target_properties(fake_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin/fake-driver)

add_library(fake_nvrtc MODULE fake_nvrtc.c)
target_include_directories(fake_nvrtc SYSTEM PRIVATE
  $<TARGET_PROPERTY:cexec_objects,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
set_target_properties(fake_nvrtc PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin/fake-driver)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/fake_[a-z]*.c$")
cexec_add_test(cuda INTERNAL SOURCES ${sources} ../algorithm/calls.c ../foreign/pipelines.c ../reuse/sized_pipelines.c
  LIBRARIES cexec_test_steps)
add_dependencies(test-cuda fake_driver fake_nvrtc)

find_program(CEXEC_TEST_NVCC nvcc HINTS ${CUDAToolkit_BIN_DIR})
if(CEXEC_TEST_NVCC AND NOT CEXEC_SANITIZE)
  add_test(NAME old-gpu-configures
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/old_gpu_configures.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR} ${CEXEC_TEST_NVCC})
endif()
