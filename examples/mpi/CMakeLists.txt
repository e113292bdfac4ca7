add_executable(example_heat heat.c)
set_target_properties(example_heat PROPERTIES OUTPUT_NAME heat)
target_link_libraries(example_heat PRIVATE cexec::mpi m)
list(JOIN CEXEC_MPI_LAUNCH " " launch)
add_test(NAME example.heat COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/../check.sh $<TARGET_FILE:example_heat>
  ${CMAKE_CURRENT_SOURCE_DIR}/heat.c shuffle)
set_tests_properties(example.heat PROPERTIES TIMEOUT 120 ENVIRONMENT "LAUNCH=${launch} 3")
