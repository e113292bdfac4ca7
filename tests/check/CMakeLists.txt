cexec_add_test(check SOURCES branches.c findings.c generated.c members.c memory.c LIBRARIES cexec_test_steps)
