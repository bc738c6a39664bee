cmake_minimum_required(VERSION 3.25)
project(formulas CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(formulas formulas.cpp)
