add_custom_target(cexec_modules) # whatever the library may load

get_target_property(has_cuda cexec_objects CEXEC_HAS_CUDA)
if(NOT has_cuda)
  target_sources(cexec_objects PRIVATE absent.c)
  return()
endif()
set(module cexec-cub-${PROJECT_VERSION})
target_sources(cexec_objects PRIVATE choice.c cub.c sets.c tiled.c)
target_compile_definitions(cexec_objects PRIVATE CUB_MODULE="lib${module}.so")

if(NOT CEXEC_CUB OR NOT CEXEC_HAS_NVCC OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13.0)
  message(STATUS "cexec: building without CUB, which needs an nvcc 13 or later that supports the GPU; GPUs will sort more slowly")
  return()
endif()
add_library(cexec_cub MODULE cub_module.cu)
add_dependencies(cexec_modules cexec_cub)
target_include_directories(cexec_cub PRIVATE ${PROJECT_SOURCE_DIR}/include)
# It has a CUDA runtime and a CUB of its own, which must not mix with the program's.
set_target_properties(cexec_cub PROPERTIES OUTPUT_NAME ${module} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src
  CUDA_VISIBILITY_PRESET hidden)
target_compile_definitions(cexec_cub PRIVATE CCCL_DISABLE_NVTX)
target_link_options(cexec_cub PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS cexec_cub DESTINATION ${CMAKE_INSTALL_LIBDIR})
