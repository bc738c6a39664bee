cmake_minimum_required(VERSION 3.25)
project(layers CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(layers layers.cpp)
