cmake_minimum_required(VERSION 3.25)
project(opdock_aggregate CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(aggregate USES linalg)
