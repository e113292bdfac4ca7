get_target_property(has_opencl cexec_objects CEXEC_HAS_OPENCL)
if(NOT has_opencl OR CEXEC_SANITIZE) # the runtimes are not built for sanitizers
  return()
endif()

cexec_add_test(opencl INTERNAL SOURCES coarse.c compiling.c devices.c faults.c loops.c watch.c LIBRARIES cexec_test_steps)
set_tests_properties(opencl PROPERTIES LABELS opencl)
if(TARGET fake_driver)
  target_sources(test-opencl PRIVATE beside_cuda.c ../cuda/support.c)
  add_dependencies(test-opencl fake_driver)
endif()

# The other suites run on opencl only if they are asked to. Those that are LONG need `ctest -C long`.
function(opencl_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "LONG" "" "")
  if(arg_LONG)
    set(only CONFIGURATIONS long)
  endif()
  add_test(NAME opencl.${name} COMMAND ${arg_UNPARSED_ARGUMENTS} ${only})
  set_tests_properties(opencl.${name} PROPERTIES LABELS opencl SKIP_RETURN_CODE 77)
endfunction()

foreach(suite conformance language arrays apps trace)
  opencl_test(${suite} test-${suite} -s opencl)
endforeach()
foreach(suite algorithm teams stencils fusion stress reuse)
  opencl_test(all-${suite} LONG test-${suite} -s opencl --timeout 1200)
endforeach()
opencl_test(algorithm test-algorithm -s opencl pipeline)
opencl_test(stencils test-stencils -s opencl walls_and_a_source a_stopped_loop)
opencl_test(teams test-teams -s opencl lane repeats)

set(specs --spec serial --spec opencl --spec opencl,fuse=off)
opencl_test(random test-random ${specs} --count 12)
opencl_test(all-random LONG test-random ${specs} --seed 100 --count 400)

set(differential ${PROJECT_SOURCE_DIR}/tests/differential/compare.sh ${PROJECT_BINARY_DIR}/tests/differential)
opencl_test(all-csmith LONG sh ${differential} csmith 1 40 opencl gcc)
opencl_test(all-layouts LONG sh ${differential} layouts 1 8 opencl gcc)

if(CEXEC_MPI_LAUNCH AND TARGET cexec_mpi)
  opencl_test(maxwell-mpi test-maxwell-mpi -s opencl)
  opencl_test(all-mpi LONG ${CEXEC_MPI_LAUNCH} 2 $<TARGET_FILE:test-mpi> --one-process -s opencl)
endif()

# As the harness does, for a program that has its own main. And teams have one lane under PoCL's default method.
set(cache ${PROJECT_BINARY_DIR}/tests/bin/kernel-cache)
set_tests_properties(opencl.random opencl.all-random opencl.all-csmith opencl.all-layouts PROPERTIES
  ENVIRONMENT "POCL_WORK_GROUP_SPECIALIZATION=0;CEXEC_CACHE_DIR=${cache};POCL_CACHE_DIR=${cache}-pocl")
set_tests_properties(opencl.teams opencl.all-teams PROPERTIES ENVIRONMENT POCL_WORK_GROUP_METHOD=cbs)
set_tests_properties(opencl.conformance opencl.language PROPERTIES COST 50)
