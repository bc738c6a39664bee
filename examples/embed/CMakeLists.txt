cmake_minimum_required(VERSION 3.25)
project(embed CXX)

find_package(opdock REQUIRED)
add_executable(embed embed.cpp)
# opdock::sdk adds the compiler flags under which the ops of this program vectorise.
target_link_libraries(embed PRIVATE opdock::opdock opdock::sdk)
