cmake_minimum_required(VERSION 3.25)
project(rough CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(rough rough_tanh.cpp)
