cexec_add_test(reuse INTERNAL SOURCES kept.c random.c LIBRARIES cexec_test_steps)
