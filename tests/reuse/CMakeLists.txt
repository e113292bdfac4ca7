cexec_add_test(reuse INTERNAL SOURCES kept.c random.c stand_ins.c LIBRARIES cexec_test_steps)
