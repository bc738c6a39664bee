cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_image CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_image USES arithmetic image indexing linalg shape transform)
