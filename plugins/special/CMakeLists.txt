cmake_minimum_required(VERSION 3.25)
project(opdock_special CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(special)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(plugin_special PRIVATE Eigen3::Eigen)
