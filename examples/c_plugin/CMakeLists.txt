cmake_minimum_required(VERSION 3.25)
project(plain C)

find_package(opdock REQUIRED)
opdock_add_plugin(plain halve.c)
