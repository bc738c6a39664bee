cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_quantisation CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_quantisation USES arithmetic conv linalg statistics)
