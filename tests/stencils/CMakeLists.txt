cexec_add_test(stencils INTERNAL SOURCES natural.c random.c)
