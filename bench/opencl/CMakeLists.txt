add_executable(bench-opencl by_hand.cpp main.cpp)
target_link_libraries(bench-opencl PRIVATE bench_subjects OpenCL::OpenCL)
