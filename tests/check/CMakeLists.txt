cexec_add_test(check SOURCES branches.c findings.c generated.c members.c memory.c programs.c
  LIBRARIES cexec_test_shell cexec_test_steps)
add_dependencies(test-check cexec-cg cexec-maxwell)
