cmake_minimum_required(VERSION 3.25)
project(signals CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(signals moving_average.cpp)
