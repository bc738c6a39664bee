cmake_minimum_required(VERSION 3.25)
project(classify CXX)

find_package(opdock REQUIRED)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE opdock::opdock)
