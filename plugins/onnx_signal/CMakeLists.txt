cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_signal CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_signal)

find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(plugin_onnx_signal PRIVATE Eigen3::Eigen)
