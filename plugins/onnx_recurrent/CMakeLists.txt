cmake_minimum_required(VERSION 3.25)
project(opdock_onnx_recurrent CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(onnx_recurrent USES arithmetic indexing recurrent shape)
