cexec_add_test(jit SOURCES clusters.c compiling.c results.c support.c variables.c
  LIBRARIES cexec_test_shell cexec_test_steps)
