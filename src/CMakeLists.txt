file(GLOB sources CONFIGURE_DEPENDS
  base/*.c trace/*.c pool/*.c sender/*.c plan/*.c plan/fusion/*.c run/*.c
  backend/*.c backend/cpu/*.c backend/serial/*.c backend/threads/*.c backend/loop/*.c backend/shuffle/*.c)

# Tests of the internals link these objects; everything else links the library.
add_library(cexec_objects OBJECT ${sources})
set_target_properties(cexec_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(cexec_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(cexec_objects PUBLIC _GNU_SOURCE)
target_link_libraries(cexec_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(backend/cuda)

add_library(cexec SHARED $<TARGET_OBJECTS:cexec_objects>)
add_library(cexec::cexec ALIAS cexec)
target_include_directories(cexec PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cexec PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
