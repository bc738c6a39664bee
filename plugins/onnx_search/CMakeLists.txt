cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_search CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_search USES indexing onnx_indexing search)
