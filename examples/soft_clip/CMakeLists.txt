cmake_minimum_required(VERSION 3.25)
project(acme CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(acme soft_clip.cpp)
