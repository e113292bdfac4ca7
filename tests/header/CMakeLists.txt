cexec_add_test(header INTERNAL SOURCES checks.c kernels.c other_file.c preprocessor.c sample.c
  LIBRARIES cexec_test_steps)
set_source_files_properties(kernels.c PROPERTIES COMPILE_DEFINITIONS "STEPS=5;FAST")
