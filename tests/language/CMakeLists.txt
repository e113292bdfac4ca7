# The cases use on purpose what compilers and sanitizers warn of, and GNU C.
file(GLOB cases CONFIGURE_DEPENDS cases/*.c)
cexec_add_test(language SOURCES case.c functions.c ${cases})
set_target_properties(test-language PROPERTIES C_EXTENSIONS ON)
set_source_files_properties(${cases} PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing;-Wno-psabi;-Wno-packed-bitfield-compat;-fno-sanitize=all")
set_source_files_properties(cases/short_enums.c PROPERTIES COMPILE_FLAGS -fshort-enums)
set_source_files_properties(cases/short_wchar.c PROPERTIES COMPILE_FLAGS -fshort-wchar)
set_source_files_properties(cases/wrapping.c PROPERTIES COMPILE_FLAGS -fwrapv)
set_source_files_properties(cases/unsigned_char.c PROPERTIES COMPILE_FLAGS -funsigned-char)
