cexec_add_test(fusion INTERNAL SOURCES groups.c overhangs.c overlap.c random_overlap.c rounds.c LIBRARIES cexec_test_steps m)
