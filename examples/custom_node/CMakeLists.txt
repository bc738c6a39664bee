cmake_minimum_required(VERSION 3.25)
project(contrib CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(contrib quick_gelu.cpp)
