file(GLOB sources CONFIGURE_DEPENDS
  base/*.c trace/*.c pool/*.c segment/*.c segment/*/*.c sender/*.c plan/*.c inspect/*.c
  run/*.c run/*/*.c algorithm/*.c algorithm/cpu/*.c
  algorithm/generic/*.c algorithm/teams/*.c
  backend/*.c backend/cpu/*.c backend/serial/*.c backend/threads/*.c backend/loop/*.c backend/shuffle/*.c
  backend/shuffle/check/*.c
  backend/gpu/*.c backend/gpu/persistent/*.c backend/gpu/plain/*.c backend/gpu/tiles/*.c jit/*.c)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

# Tests of the internals link these objects; everything else links a library.
add_library(cexec_objects OBJECT ${sources})
set_target_properties(cexec_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(cexec_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(cexec_objects PUBLIC _GNU_SOURCE)
set_source_files_properties(base/version.c PROPERTIES COMPILE_DEFINITIONS CEXEC_VERSION="${PROJECT_VERSION}")
# Unless functions begin on a cache line, an edit anywhere moves the cost of a host step by up to 5%.
target_compile_options(cexec_objects PRIVATE -fno-semantic-interposition -falign-functions=64)
target_link_libraries(cexec_objects PUBLIC ${system_libraries})
add_custom_target(cexec_generated) # the sources that the linter needs made
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
include(backend/gpu/embed.cmake)
add_subdirectory(lang)
add_subdirectory(jit)
add_subdirectory(backend/cuda)
add_subdirectory(backend/opencl)
add_subdirectory(algorithm/cuda)

add_library(cexec SHARED $<TARGET_OBJECTS:cexec_objects>)
add_library(cexec::cexec ALIAS cexec)
set_target_properties(cexec PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(cexec PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(cexec PRIVATE ${system_libraries})
target_link_options(cexec PRIVATE LINKER:-Bsymbolic-functions)

# An archive ignores visibility, and internal names have no prefix. So it holds one object, in which they are local.
# That also brings every constructor into a program that calls any function.
function(add_sealed_archive target name objects)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_LINKER} -r -o ${name}-linked.o $<TARGET_OBJECTS:${objects}>
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${name}-linked.o ${name}.o
    DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${target} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE C)
endfunction()

add_sealed_archive(cexec_static cexec cexec_objects)
target_include_directories(cexec_static INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cexec_static INTERFACE ${system_libraries})

add_subdirectory(mpi)
