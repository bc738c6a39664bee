cmake_minimum_required(VERSION 3.25)
project(exchange CXX)

find_package(opdock REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
add_executable(exchange exchange.cpp)
target_link_libraries(exchange PRIVATE opdock::opdock)
target_include_directories(exchange SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
