cmake_minimum_required(VERSION 3.25)
project(spread CXX)

find_package(opdock REQUIRED)
opdock_add_plugin(spread spread.cpp)
