cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_signal CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_signal)

find_package(Eigen3 REQUIRED NO_MODULE) # 3.4 or later. No request suits both 3.4 and 5.
target_link_libraries(plugin_onnx_signal PRIVATE Eigen3::Eigen)
