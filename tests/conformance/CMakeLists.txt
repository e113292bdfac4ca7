file(GLOB topics CONFIGURE_DEPENDS *.c)
cexec_add_test(conformance SOURCES ${topics} LIBRARIES cexec_test_steps ${CMAKE_DL_LIBS})
add_test(NAME conformance-jit COMMAND test-conformance --jit)
