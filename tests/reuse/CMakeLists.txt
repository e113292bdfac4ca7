cexec_add_test(reuse INTERNAL SOURCES kept.c random.c sized_pipelines.c sizes.c stand_ins.c LIBRARIES cexec_test_steps)
