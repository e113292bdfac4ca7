# It takes the front end from an archive, so that none of the run time comes along.
add_library(cexec_internals STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:cexec_objects>)

add_executable(cexec-cc
  blocks.c command.c embedding.c initialisers.c layout_pragmas.c main.c process.c response_file.c roots.c support.c)
add_executable(cexec::cc ALIAS cexec-cc)
target_include_directories(cexec-cc PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(cexec-cc PRIVATE _GNU_SOURCE VERSION="${PROJECT_VERSION}")
target_link_libraries(cexec-cc PRIVATE cexec_internals Threads::Threads ${CMAKE_DL_LIBS} m)

# A launcher's path cannot depend on the configuration. The empty expression keeps CMake from adding one to it.
set_target_properties(cexec-cc PROPERTIES
  EXPORT_NAME cc RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin$<0:> CEXEC_PATH ${PROJECT_BINARY_DIR}/bin/cexec-cc)
install(TARGETS cexec-cc EXPORT cexec-targets)
