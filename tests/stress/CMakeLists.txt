cexec_add_test(stress SOURCES operations.c race.c sharing.c stops.c LIBRARIES cexec_test_steps)
