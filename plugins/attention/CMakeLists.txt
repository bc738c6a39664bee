cmake_minimum_required(VERSION 3.25)
project(opdock_attention CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(attention)

include(../common/kernels/gemm.cmake)
target_link_libraries(plugin_attention PRIVATE opdock_gemm)
