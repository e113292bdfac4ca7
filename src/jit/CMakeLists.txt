cexec_embed_text(c_prelude_text ${PROJECT_SOURCE_DIR}/src/lang/emit/prelude.h)
cexec_embed_text(range_loop_text ${CMAKE_CURRENT_SOURCE_DIR}/range_loop.h)
cexec_embed_text(check_state_text ${CMAKE_CURRENT_SOURCE_DIR}/check_state.h)
cexec_embed_text(check_prelude_text ${CMAKE_CURRENT_SOURCE_DIR}/check_prelude.h)
