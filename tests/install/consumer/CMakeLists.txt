# A project that uses an installed opdock or, given -DOPDOCK_URL=<git URL>, builds one of its own.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(OPDOCK_URL)
  set(OPDOCK_PLUGINS summary_stats)
  include(FetchContent)
  FetchContent_Declare(opdock GIT_REPOSITORY ${OPDOCK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(opdock)
else()
  find_package(opdock 1 REQUIRED)
endif()

opdock_add_plugin(acme ../../../examples/soft_clip/soft_clip.cpp)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE opdock::opdock)
