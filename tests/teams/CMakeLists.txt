cexec_add_test(teams INTERNAL SOURCES refusals.c)
