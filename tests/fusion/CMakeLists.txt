cexec_add_test(fusion INTERNAL SOURCES groups.c)
