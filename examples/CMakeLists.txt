function(add_example name source)
  add_executable(example_${name} ${source})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE cexec::cexec Threads::Threads m ${ARGN})
  add_test(NAME example.${name}
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check.sh $<TARGET_FILE:example_${name}> ${source}
            serial threads shuffle shuffle,mode=stream)
  set_tests_properties(example.${name} PROPERTIES TIMEOUT 120)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_example(${name} ${source})
endforeach()

# These solvers are libraries, so that the benchmarks run the examples' very source.
foreach(name multigrid nonlinear_heat)
  add_library(${name}_solver STATIC ${name}/solver.c)
  target_include_directories(${name}_solver PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_solver PUBLIC cexec::cexec m)
  add_example(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}/main.c ${name}_solver)
endforeach()

foreach(name algorithms teams time_loop whole_file)
  cexec_kernels(example_${name} DEVICE_ERRORS)
  set_source_files_properties(${name}.c PROPERTIES OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/bin/cexec-cc)
endforeach()

add_subdirectory(cuda)

if(TARGET cexec_mpi)
  add_subdirectory(mpi)
endif()
