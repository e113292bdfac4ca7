# The C library that kernels see is C with macros. It is preprocessed here, and embedded.
file(GLOB library_parts CONFIGURE_DEPENDS library/*.h)
add_custom_command(OUTPUT library.i
  COMMAND ${CMAKE_C_COMPILER} -E -P -undef -nostdinc -I ${PROJECT_SOURCE_DIR}/include
    -x c ${CMAKE_CURRENT_SOURCE_DIR}/library/library.h -o library.i
  DEPENDS ${library_parts} ${PROJECT_SOURCE_DIR}/include/cexec/status.h
  VERBATIM)
cexec_embed_text(library_text ${CMAKE_CURRENT_BINARY_DIR}/library.i)

file(GLOB sources CONFIGURE_DEPENDS *.c preprocess/*.c parse/*.c effects/*.c arrays/*.c teams/*.c emit/*.c)
target_sources(cexec_objects PRIVATE ${sources})
