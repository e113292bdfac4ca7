# Writes FILES to OUTPUT as C strings, for the run-time compiler.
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
