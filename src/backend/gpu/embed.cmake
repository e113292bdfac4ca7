# cexec_embed_device_files(NAME FILES pattern... [GENERATORS pattern...]) makes NAME.inc, which holds the files as C
# strings for the run-time compiler.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(cexec_embed_device_files name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;GENERATORS")
    file(GLOB files CONFIGURE_DEPENDS ${arg_FILES} ${PROJECT_SOURCE_DIR}/src/segment/failure_report.h)
    set(generators "")
    if(arg_GENERATORS)
      file(GLOB generators CONFIGURE_DEPENDS ${arg_GENERATORS})
    endif()
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    add_custom_command(OUTPUT ${name}.inc
      COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DGENERATORS=${generators}" -DOUTPUT=${name}.inc -P ${script}
      DEPENDS ${files} ${generators} ${script}
      VERBATIM)
    cexec_use_generated_header(${name} ${name}.inc)
  endfunction()
  return()
endif()

set(arrays "")
set(texts "")
set(quoted_names "")
foreach(path ${FILES})
  get_filename_component(name ${path} NAME)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(MAKE_C_IDENTIFIER ${name} array)
  string(APPEND arrays "static const char ${array}[] = {${bytes}0};\n")
  string(APPEND texts "${array}, ")
  string(APPEND quoted_names "\"${name}\", ")
endforeach()

# Cached machine code is good only for the device files and the generator that made it.
set(everything "${arrays}")
foreach(path ${GENERATORS})
  file(SHA256 ${path} sum)
  string(APPEND everything ${sum})
endforeach()
string(SHA256 checksum "${everything}")

file(WRITE ${OUTPUT} "${arrays}"
  "static const char *const device_file_texts[] = {${texts}};\n"
  "static const char *const device_file_names[] = {${quoted_names}};\n"
  "static const char library_checksum[] = \"${checksum}\";\n")
