if(CEXEC_OPENCL)
  find_path(CEXEC_OPENCL_INCLUDE_DIR CL/cl.h DOC "The folder that holds CL/cl.h")
endif()
if(NOT CEXEC_OPENCL OR NOT CEXEC_OPENCL_INCLUDE_DIR)
  message(STATUS "cexec: building without the OpenCL back end")
  target_sources(cexec_objects PRIVATE absent.c)
  return()
endif()

file(GLOB device_files CONFIGURE_DEPENDS ../gpu/device/*.h ../gpu/plain/device/* device/* ../../segment/failure_report.h)
set(embed ${PROJECT_SOURCE_DIR}/src/backend/gpu/embed.cmake)
add_custom_command(OUTPUT opencl_files.inc
  COMMAND ${CMAKE_COMMAND} "-DFILES=${device_files}" -DOUTPUT=opencl_files.inc -P ${embed}
  DEPENDS ${device_files} ${embed}
  VERBATIM)
add_custom_target(cexec_opencl_files DEPENDS opencl_files.inc)
add_dependencies(cexec_objects cexec_opencl_files)
add_dependencies(cexec_generated cexec_opencl_files)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/absent.c$")
target_sources(cexec_objects PRIVATE ${sources})
target_include_directories(cexec_objects SYSTEM PUBLIC ${CEXEC_OPENCL_INCLUDE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_target_properties(cexec_objects PROPERTIES CEXEC_HAS_OPENCL ON)
