if(CEXEC_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
if(NOT CEXEC_CUDA OR NOT CUDAToolkit_FOUND)
  message(STATUS "cexec: building without the CUDA back end")
  target_sources(cexec_objects PRIVATE absent.c)
  return()
endif()

file(GLOB device_files CONFIGURE_DEPENDS ../gpu/device/* device/* ../../segment/failure_report.h)
file(GLOB generators CONFIGURE_DEPENDS ../gpu/generate.c ../gpu/arrays.c ../gpu/common_arguments.c
  ../gpu/persistent/*.c ../gpu/tiles/generate.c)
set(embed ${PROJECT_SOURCE_DIR}/src/backend/gpu/embed.cmake)
add_custom_command(OUTPUT device_files.inc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${device_files}" "-DGENERATORS=${generators}" -DOUTPUT=device_files.inc -P ${embed}
  DEPENDS ${device_files} ${generators} ${embed}
  VERBATIM)
add_custom_target(cexec_device_files DEPENDS device_files.inc)
add_dependencies(cexec_objects cexec_device_files)
add_dependencies(cexec_generated cexec_device_files)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/absent.c$")
target_sources(cexec_objects PRIVATE ${sources})
target_include_directories(cexec_objects SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cexec_objects PRIVATE TOOLKIT_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
set_target_properties(cexec_objects PROPERTIES CEXEC_HAS_CUDA ON)
