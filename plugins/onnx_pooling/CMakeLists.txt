cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_pooling CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_pooling USES arithmetic indexing pooling statistics transform)
