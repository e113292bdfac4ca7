cexec_embed_text(c_prelude_text ${PROJECT_SOURCE_DIR}/src/lang/emit/prelude.h)
cexec_embed_text(range_loop_text ${CMAKE_CURRENT_SOURCE_DIR}/range_loop.h)
