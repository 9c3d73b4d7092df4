cmake_minimum_required(VERSION 3.16)
project(heat CXX)

find_package(MPI REQUIRED)

add_executable(heat heat.cpp)
target_compile_features(heat PRIVATE cxx_std_17)
target_link_libraries(heat PRIVATE MPI::MPI_CXX)

enable_testing()
add_test(NAME four-ranks COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 $<TARGET_FILE:heat>)
