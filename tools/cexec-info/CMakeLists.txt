# It reads the library's internals, so it holds the objects themselves.
add_executable(cexec-info main.c)
target_link_libraries(cexec-info PRIVATE cexec_objects)
target_compile_definitions(cexec-info PRIVATE VERSION="${PROJECT_VERSION}")
install(TARGETS cexec-info)
