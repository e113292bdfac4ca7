# The solvers are libraries of their own, so that the tests and the benchmarks run the programs' very source.
function(add_app_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PUBLIC cexec::cexec m)
endfunction()

add_app_library(app_common common/error.c)
add_app_library(cg_solver cg/csr.c cg/pipeline.c cg/solver.c)
add_app_library(maxwell_solver maxwell/grid.c maxwell/scene.c maxwell/solver.c)
target_link_libraries(cg_solver PUBLIC app_common)
target_link_libraries(maxwell_solver PUBLIC app_common)
