cexec_add_test(fusion INTERNAL SOURCES groups.c rounds.c LIBRARIES cexec_test_steps m)
