add_executable(test_host ${CMAKE_CURRENT_LIST_DIR}/host/host.cpp)
target_link_libraries(test_host PRIVATE opdock::opdock)
add_dependencies(test_engine test_host)
target_sources(test_engine PRIVATE ${PROJECT_SOURCE_DIR}/core/base/cpu_count.cpp)

# A program with the headers of each release, which must link to today's libraries and run.
foreach(release IN LISTS releases)
  add_executable(test_host_${release} abi_${release}/host.cpp)
  target_include_directories(test_host_${release} BEFORE PRIVATE abi_${release})
  target_link_libraries(test_host_${release} PRIVATE opdock::opdock opdock::c)
  add_dependencies(test_engine test_host_${release})
endforeach()
