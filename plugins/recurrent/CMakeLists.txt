cmake_minimum_required(VERSION 3.25)
project(opdock_recurrent CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(recurrent USES linalg)

include(../common/kernels/gemm.cmake)
target_link_libraries(plugin_recurrent PRIVATE opdock_gemm)
