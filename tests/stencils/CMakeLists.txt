cexec_add_test(stencils INTERNAL SOURCES bricks.c disjoint.c natural.c overlapped.c random.c LIBRARIES cexec_test_steps)
set_tests_properties(stencils PROPERTIES COST 100) # it is long under a sanitizer, so it starts first
