# Generated kernels whose accesses overlap within an iteration, against plain loops. See compare.sh for longer runs.
add_executable(overlap-generate generate.c)
target_include_directories(overlap-generate PRIVATE ${PROJECT_SOURCE_DIR}/tests)
add_library(overlap_compare OBJECT EXCLUDE_FROM_ALL compare.c) # so that the linter knows its flags

# The script chooses its own compilers and flags, so a sanitized build would only repeat it.
if(CEXEC_SANITIZE)
  return()
endif()
foreach(compiler gcc clang)
  foreach(level -O2 -O3)
    add_test(NAME overlap.${compiler}${level}
      COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh $<TARGET_FILE:overlap-generate> 1 48 ${compiler} ${level})
    set_tests_properties(overlap.${compiler}${level} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endforeach()
