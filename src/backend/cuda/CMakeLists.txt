if(CEXEC_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
if(NOT CEXEC_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "cexec: building without the CUDA back end")
  target_sources(cexec_objects PRIVATE absent.c)
  return()
endif()

cexec_embed_device_files(device_files FILES ../gpu/device/* device/*
  GENERATORS ../gpu/generate.c ../gpu/arrays.c ../gpu/common_arguments.c ../gpu/persistent/*.c ../gpu/tiles/generate.c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/absent.c$")
target_sources(cexec_objects PRIVATE ${sources})
target_include_directories(cexec_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cexec_objects PRIVATE TOOLKIT_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
set_target_properties(cexec_objects PROPERTIES CEXEC_HAS_CUDA ON)
