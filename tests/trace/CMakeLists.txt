# Tools attach once, from the environment, so their tests run this program under them.
add_executable(trace-subject subject.c)
target_compile_definitions(trace-subject PRIVATE _GNU_SOURCE)
target_link_libraries(trace-subject PRIVATE cexec Threads::Threads)
add_library(strict_connector MODULE connector.c)
set(helpers trace-subject strict_connector)

find_package(CUDAToolkit 12.4 QUIET)
get_target_property(has_cuda cexec_objects CEXEC_HAS_CUDA)
find_path(NVTX_FOLDER nvtx3/nvToolsExt.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(has_cuda AND NVTX_FOLDER)
  add_library(nvtx_tool MODULE cuda/nvtx_tool.c)
  target_include_directories(nvtx_tool SYSTEM PRIVATE ${NVTX_FOLDER})
  list(APPEND helpers nvtx_tool)
endif()
list(SUBLIST helpers 1 -1 modules)
set_property(TARGET ${modules} APPEND PROPERTY COMPILE_OPTIONS -Wno-missing-prototypes) # dlsym finds their functions
set(folder ${PROJECT_BINARY_DIR}/tests/bin)
set_target_properties(${helpers} PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${folder} LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_RPATH "$ORIGIN")

cexec_add_test(trace SOURCES explain.c json.c regions.c tools.c LIBRARIES cexec_test_shell cexec_test_steps)
add_dependencies(test-trace ${helpers} cexec-info cexec-cg cexec-maxwell)
