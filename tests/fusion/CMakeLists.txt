cexec_add_test(fusion INTERNAL SOURCES sample.c scanner.c macros.c fuzz.c groups.c)
