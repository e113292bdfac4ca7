cexec_add_test(stencils INTERNAL SOURCES bricks.c disjoint.c natural.c overlapped.c random.c LIBRARIES cexec_test_steps)
