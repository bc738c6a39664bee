cmake_minimum_required(VERSION 3.25)
project(opdock_special CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(special)

find_package(Boost 1.74 CONFIG REQUIRED)
target_link_libraries(plugin_special PRIVATE Boost::headers)
# On arm64 g++ would note, at length, that g++ 9 passed Boost's pairs otherwise.
target_compile_options(plugin_special PRIVATE -Wno-psabi)
