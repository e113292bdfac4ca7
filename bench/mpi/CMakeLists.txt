add_executable(bench-mpi by_hand.cpp main.cpp slab.cpp)
target_link_libraries(bench-mpi PRIVATE bench_harness maxwell_slab)
target_compile_definitions(bench-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_source_files_properties(by_hand.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;$<$<BOOL:${CEXEC_HAS_MARCH_NATIVE}>:-march=native>")

add_executable(bench-mpi-growth growth.c)
target_link_libraries(bench-mpi-growth PRIVATE cexec::mpi)
