cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_nn CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_nn USES arithmetic indexing nn onnx_indexing statistics)
