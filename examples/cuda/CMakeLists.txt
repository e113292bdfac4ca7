get_target_property(has_cuda cexec_objects CEXEC_HAS_CUDA)
if(NOT has_cuda)
  return()
endif()
find_package(CUDAToolkit 12.4 QUIET)

# Built where the toolkit has the libraries, and skipped where there is no GPU.
function(add_cuda_example name)
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      return()
    endif()
  endforeach()
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE cexec::cexec ${ARGN} m)
  add_test(NAME example.${name} COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/../check.sh $<TARGET_FILE:example_${name}>
    ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c)
  set_tests_properties(example.${name} PROPERTIES
    TIMEOUT 120 SKIP_REGULAR_EXPRESSION "no NVIDIA driver was found|no GPU can be used|there is no GPU")
endfunction()

add_cuda_example(callers_graph CUDA::cudart)
add_cuda_example(callers_stream CUDA::cudart)
add_cuda_example(cublas_loop CUDA::cublas)
