# Reductions into arrays, and into large structs.
cexec_add_test(arrays SOURCES large_structs.c pipelines.c totals.c LIBRARIES cexec_test_steps)
