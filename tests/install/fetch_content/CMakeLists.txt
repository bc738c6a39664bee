# A project that builds opdock as part of itself. Give it -DOPDOCK_URL=<a git URL or path>.
cmake_minimum_required(VERSION 3.25)
project(fetching CXX)

include(FetchContent)
FetchContent_Declare(opdock GIT_REPOSITORY "${OPDOCK_URL}" GIT_TAG main)
FetchContent_MakeAvailable(opdock)

opdock_add_plugin(acme ${opdock_SOURCE_DIR}/examples/soft_clip/soft_clip.cpp)
add_executable(embed ${opdock_SOURCE_DIR}/examples/embed/embed.cpp)
target_link_libraries(embed PRIVATE opdock::opdock)
