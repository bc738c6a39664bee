add_executable(test_host ${CMAKE_CURRENT_LIST_DIR}/host/host.cpp)
target_link_libraries(test_host PRIVATE opdock::opdock)
add_dependencies(test_engine test_host)
target_sources(test_engine PRIVATE ${PROJECT_SOURCE_DIR}/core/base/cpu_count.cpp)

# A program with the headers of release 1.0, which must link to today's library and run.
add_executable(test_frozen_host abi_1_0/host.cpp)
target_include_directories(test_frozen_host BEFORE PRIVATE abi_1_0)
target_link_libraries(test_frozen_host PRIVATE opdock::opdock)
add_dependencies(test_engine test_frozen_host)
