add_library(bench_cpu_count STATIC ${PROJECT_SOURCE_DIR}/src/base/cpu_count.c)
target_include_directories(bench_cpu_count PRIVATE $<TARGET_PROPERTY:cexec_objects,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(bench_cpu_count PRIVATE _GNU_SOURCE)

add_executable(bench-cpu main.cpp array_rows.cpp cexec.cpp missing.cpp task_rows.cpp two_cores.cpp)
target_link_libraries(bench-cpu PRIVATE bench_subjects bench_cpu_count)
target_compile_definitions(bench-cpu PRIVATE
  C_COMPILER="${CMAKE_C_COMPILER}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" CEXEC_LIBRARY="$<TARGET_FILE:cexec>")

# A peer gets the most that the compiler can do for this machine.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native CEXEC_HAS_MARCH_NATIVE)

function(add_peer name library)
  add_library(bench_${name} OBJECT ${ARGN})
  target_compile_options(bench_${name} PRIVATE -O3 -falign-loops=32 $<$<BOOL:${CEXEC_HAS_MARCH_NATIVE}>:-march=native>)
  target_link_libraries(bench_${name} PUBLIC bench_subjects ${library})
  target_link_libraries(bench-cpu PRIVATE bench_${name})
  string(TOUPPER ${name} upper)
  target_compile_definitions(bench-cpu PRIVATE HAVE_${upper})
endfunction()

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_peer(openmp OpenMP::OpenMP_CXX openmp_loops.cpp openmp_orbits.cpp openmp_projection.cpp openmp_stencils.cpp
    openmp_tasks.cpp openmp_teams.cpp openmp_cholesky.cpp)
endif()

find_package(TBB 2021 QUIET CONFIG)
if(TBB_FOUND)
  add_peer(onetbb TBB::tbb onetbb.cpp onetbb_arrays.cpp)
endif()

find_library(HIGHWAY_LIBRARY hwy)
find_library(HIGHWAY_SORT_LIBRARY hwy_contrib)
find_path(HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h)
if(HIGHWAY_LIBRARY AND HIGHWAY_SORT_LIBRARY AND HIGHWAY_INCLUDE_DIR)
  add_peer(highway "${HIGHWAY_SORT_LIBRARY};${HIGHWAY_LIBRARY}" highway.cpp)
  target_include_directories(bench_highway SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
endif()

find_package(Taskflow 4 QUIET CONFIG)
if(Taskflow_FOUND)
  add_peer(taskflow Taskflow::Taskflow taskflow.cpp)
  target_compile_features(bench_taskflow PRIVATE cxx_std_20)
endif()

find_library(PTHREADPOOL_LIBRARY pthreadpool)
find_path(PTHREADPOOL_INCLUDE_DIR pthreadpool.h)
if(PTHREADPOOL_LIBRARY AND PTHREADPOOL_INCLUDE_DIR)
  add_peer(pthreadpool ${PTHREADPOOL_LIBRARY} pthreadpool.cpp)
  target_include_directories(bench_pthreadpool SYSTEM PRIVATE ${PTHREADPOOL_INCLUDE_DIR})
endif()
