cmake_minimum_required(VERSION 3.25)
project(opdock_attention CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(attention USES linalg)
