# The program has its own main, with options for long runs: see `test-random --help`.
add_executable(test-random
  main.c print.c generate.c generate_data.c generate_forks.c generate_solver.c
  model.c interpret.c interpret_data.c
  stage.c perform.c build.c host.c kernels.c)
target_compile_definitions(test-random PRIVATE _GNU_SOURCE)
target_link_libraries(test-random PRIVATE cexec Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(test-random PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin BUILD_RPATH "$ORIGIN")

if(CEXEC_SANITIZE)
  add_test(NAME random COMMAND test-random --count 1000)
else()
  add_test(NAME random COMMAND test-random)
endif()
add_test(NAME random-observed COMMAND test-random --observe --seed 5000 --count 500)

add_test(NAME random-jit COMMAND test-random --seed 10000 --count 500
  --spec serial,jit=on --spec threads,count=2,jit=on --spec shuffle,jit=on --spec shuffle,mode=stream,jit=on)
set_tests_properties(random-jit PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT CEXEC_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/bin/kernel-cache)

add_test(NAME random-gpu COMMAND test-random --gpu --count 200 --jobs 4)
set_tests_properties(random-gpu PROPERTIES SKIP_RETURN_CODE 77)
