cmake_minimum_required(VERSION 3.25)
project(opdock_matrix CXX)
include(../common/standard_plugin.cmake)
opdock_standard_plugin(matrix)

find_package(Eigen3 REQUIRED NO_MODULE) # 3.4 or later. No request suits both 3.4 and 5.
target_link_libraries(plugin_matrix PRIVATE Eigen3::Eigen)
# By default Eigen takes blocks of up to 128 KiB from the stack, which may be all that a thread has.
target_compile_definitions(plugin_matrix PRIVATE EIGEN_STACK_ALLOCATION_LIMIT=8192)
# Eigen vectorises by hand, so -O3 would only make it larger and slower to build.
set_source_files_properties(decompositions.cpp eig.cpp golub_kahan.cpp qr.cpp sqrtm.cpp svd.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
