cexec_add_test(lang INTERNAL SOURCES sample.c cost.c effects.c expanded.c refusals.c)
