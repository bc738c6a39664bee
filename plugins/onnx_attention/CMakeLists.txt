cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_attention CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_attention USES arithmetic indexing linalg nn shape statistics)
