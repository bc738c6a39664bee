cmake_minimum_required(VERSION 3.25)
project(pipeline CXX)

find_package(opdock REQUIRED)
add_executable(pipeline pipeline.cpp)
target_link_libraries(pipeline PRIVATE opdock::opdock opdock::sdk)
