file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE cexec::cexec Threads::Threads m)
  add_test(NAME example.${name}
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check.sh $<TARGET_FILE:example_${name}> ${source}
            serial threads shuffle shuffle,mode=stream)
  set_tests_properties(example.${name} PROPERTIES TIMEOUT 120)
endforeach()

cexec_kernels(example_whole_file DEVICE_ERRORS)
set_source_files_properties(whole_file.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/bin/cexec-cc)

add_subdirectory(cuda)

if(TARGET cexec_mpi)
  add_subdirectory(mpi)
endif()
