# cexec_embed_text(NAME FILE) makes the header NAME.h for the library, which defines `NAME` as the text of FILE.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${FILE} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(WRITE ${NAME}.h "static const char ${NAME}[] = {${bytes}0};\n")
  return()
endif()

function(cexec_embed_text name file)
  add_custom_command(OUTPUT ${name}.h
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFILE=${file} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  add_custom_target(cexec_${name} DEPENDS ${name}.h)
  add_dependencies(cexec_objects cexec_${name})
  add_dependencies(cexec_generated cexec_${name})
  target_include_directories(cexec_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
