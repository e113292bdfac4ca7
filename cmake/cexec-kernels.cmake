# cexec_kernels(TARGET [DEVICE_ERRORS])
# Compiles the target's C files through cexec-cc, so that their kernels see the whole file. A launcher that the target
# has already, such as ccache, is kept. With DEVICE_ERRORS, a kernel that cannot run on a device fails the build.
function(cexec_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg DEVICE_ERRORS "" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cexec_kernels takes one target and perhaps DEVICE_ERRORS, but not ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "cexec_kernels: there is no target ${target}")
  elseif(NOT CMAKE_GENERATOR MATCHES "Makefiles|Ninja")
    message(FATAL_ERROR "cexec_kernels needs a generator for make or Ninja, since others ignore launchers")
  endif()

  get_target_property(is_installed cexec::cc IMPORTED)
  if(is_installed)
    get_target_property(program cexec::cc LOCATION)
  else()
    get_target_property(program cexec::cc CEXEC_PATH)
    add_dependencies(${target} cexec-cc)
  endif()

  get_property(launcher TARGET ${target} PROPERTY C_COMPILER_LAUNCHER)
  list(REMOVE_ITEM launcher "${program}" --device-errors)
  if(arg_DEVICE_ERRORS)
    list(PREPEND launcher --device-errors)
  endif()
  set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER ${CMAKE_CROSSCOMPILING_EMULATOR} "${program}" ${launcher})

  # Makefiles compile a file again when its flags change, but not when its launcher does.
  target_compile_definitions(${target} PRIVATE CX_LAUNCHER_${arg_DEVICE_ERRORS}_)
endfunction()
