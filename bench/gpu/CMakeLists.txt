add_library(bench_gpu_common STATIC introduce.cu)
target_link_libraries(bench_gpu_common PUBLIC bench_subjects)

add_executable(bench-gpu main.cpp cccl.cu cg.cu cg_persistent.cu cholesky.cu cublas.cu dot.cu maxwell.cu
  projection.cu vectors.cu generated/rows.cpp generated/sort.c generated/walks.c
  grids/heat.cu grids/multigrid.cu grids/nonlinear_heat.cu grids/rows.cpp teams/rows.cu)
target_link_libraries(bench-gpu PRIVATE bench_gpu_common multigrid_solver nonlinear_heat_solver CUDA::cublas CUDA::cusparse)

# Compiling every algorithm of Thrust takes a minute, so only `make bench` does.
add_executable(bench-thrust EXCLUDE_FROM_ALL algorithms/main.cpp algorithms/arrays.cu algorithms/peers.cu
  algorithms/subjects.c)
target_link_libraries(bench-thrust PRIVATE bench_gpu_common)
add_dependencies(bench-thrust cexec_modules)
