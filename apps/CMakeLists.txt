# The solvers are libraries of their own, so that the tests and the benchmarks run the programs' very source.
function(add_app_library name)
  add_library(${name} STATIC ${ARGN})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PUBLIC cexec::cexec m)
endfunction()

function(add_app name component library)
  add_executable(${name} ${ARGN})
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES BUILD_RPATH "$ORIGIN") # also runs from a folder that holds the library
  install(TARGETS ${name} COMPONENT ${component})
endfunction()

add_app_library(app_common common/error.c common/options.c common/output.c common/program.c common/progress.c)

add_app_library(cg_solver cg/csr.c cg/pipeline.c cg/solver.c)
add_app_library(cg_files cg/input/input.c
  cg/mtx/assemble.c cg/mtx/column.c cg/mtx/foreign.c cg/mtx/format.c cg/mtx/mtx.c cg/mtx/scanner.c)
target_link_libraries(cg_solver PUBLIC app_common)
target_link_libraries(cg_files PUBLIC cg_solver)
add_app(cexec-cg cexec cg_files cg/main.c cg/report.c)

find_package(LibArchive 3.3 QUIET)
find_package(ZLIB QUIET)
if(LibArchive_FOUND AND ZLIB_FOUND)
  target_sources(cg_files PRIVATE cg/input/integrity.c cg/input/members.c cg/input/unpack.c)
  target_link_libraries(cg_files PUBLIC LibArchive::LibArchive ZLIB::ZLIB)
else()
  message(STATUS "No libarchive or no zlib (packages libarchive-dev, zlib1g-dev): cexec-cg will refuse packed files")
  target_sources(cg_files PRIVATE cg/input/unpack_absent.c)
endif()

add_app_library(maxwell_solver maxwell/grid.c maxwell/scene.c maxwell/solver.c)
target_link_libraries(maxwell_solver PUBLIC app_common)

# The two programs differ only in how they implement ranks.h.
add_library(maxwell_program OBJECT maxwell/main.c maxwell/simulation.c maxwell/vtk.c)
target_compile_definitions(maxwell_program PRIVATE _GNU_SOURCE)
target_link_libraries(maxwell_program PUBLIC maxwell_solver)
add_app(cexec-maxwell cexec maxwell_program maxwell/ranks_alone.c)

if(TARGET cexec_mpi)
  add_app_library(maxwell_slab maxwell/slab.c)
  target_link_libraries(maxwell_slab PUBLIC maxwell_solver cexec::mpi)
  add_app(cexec-maxwell-mpi cexec-mpi "maxwell_program;maxwell_slab" maxwell/ranks_mpi.c)
endif()

find_package(PNG 1.6 QUIET)
if(PNG_FOUND)
  target_sources(maxwell_program PRIVATE maxwell/picture.c)
  target_link_libraries(maxwell_program PUBLIC PNG::PNG)
else()
  message(STATUS "No libpng (package libpng-dev): cexec-maxwell will refuse --png")
  target_sources(maxwell_program PRIVATE maxwell/picture_absent.c)
endif()
