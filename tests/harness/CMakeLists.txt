add_library(cexec_harness STATIC check.c main.c processes.c schedulers.c)
target_include_directories(cexec_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(cexec_harness PUBLIC _GNU_SOURCE)
target_link_libraries(cexec_harness PUBLIC Threads::Threads m)

# Small steps and kernels for suites that test through the public headers.
add_library(cexec_test_steps STATIC kernels.c steps.c)
target_link_libraries(cexec_test_steps PUBLIC cexec_harness ${CMAKE_DL_LIBS})
