cexec_add_test(faults INTERNAL SOURCES front_end.c ../lang/sample_file.c
  growth.c ledger.c restarts.c scenarios.c sweep.c LIBRARIES cexec_test_steps)
foreach(function malloc calloc realloc posix_memalign free)
  target_link_options(test-faults PRIVATE LINKER:--wrap=${function})
endforeach()
