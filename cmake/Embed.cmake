# cexec_embed_text(NAME FILE) makes the header NAME.h for the library, which defines `NAME` as the text of FILE.
if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${FILE} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(WRITE ${NAME}.h "static const char ${NAME}[] = {${bytes}0};\n")
  return()
endif()

# Has `header`, which a custom command makes in this folder, made before the library is compiled or linted.
function(cexec_use_generated_header name header)
  add_custom_target(cexec_${name} DEPENDS ${header})
  add_dependencies(cexec_objects cexec_${name})
  add_dependencies(cexec_generated cexec_${name})
  target_include_directories(cexec_objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

function(cexec_embed_text name file)
  add_custom_command(OUTPUT ${name}.h
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFILE=${file} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${file} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  cexec_use_generated_header(${name} ${name}.h)
endfunction()
