# Each suite's folder becomes the program test_SUITE, and each of its cases a ctest.
# A folder's suite.cmake, if it has one, adds whatever else the program needs.
find_package(boost_unit_test_framework 1.74 QUIET)
if(NOT boost_unit_test_framework_FOUND)
  message(STATUS "Leaving the tests out, since Boost.Test is not installed")
  return()
endif()
option(OPDOCK_FRONT_END_TESTS "Test the wheel and the jar, as tests/run.sh has built them" OFF)
find_package(nlohmann_json 3 REQUIRED)
find_package(Threads REQUIRED)

add_library(test_support OBJECT support/main.cpp support/system.cpp support/tensors.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/core)
target_compile_definitions(test_support PUBLIC BOOST_TEST_DYN_LINK)
target_compile_options(test_support PUBLIC -O0) # Tests take longer to compile than to run.
target_link_libraries(test_support
  PUBLIC opdock::opdock Boost::unit_test_framework nlohmann_json::nlohmann_json Threads::Threads)

set(releases 1_0 1_1) # Their headers are frozen in abi_RELEASE.

# In a cross build, each program that the tests start has a script that runs it in the emulator.
set(programs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
if(emulator)
  set(programs ${CMAKE_CURRENT_BINARY_DIR}/emulated)
  list(TRANSFORM releases PREPEND test_host_ OUTPUT_VARIABLE frozen_hosts)
  foreach(program opdock test_host ${frozen_hosts})
    file(GENERATE OUTPUT ${programs}/${program}
      CONTENT "#!/bin/sh\nexec ${emulator} '${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}' \"$@\"\n"
      FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endforeach()
endif()
set_property(SOURCE support/system.cpp PROPERTY COMPILE_DEFINITIONS OPDOCK_PROGRAMS_DIR="${programs}"
  OPDOCK_DATA_DIR="${CMAKE_CURRENT_SOURCE_DIR}/data" OPDOCK_BUILD_DIR="${PROJECT_BINARY_DIR}")

if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  target_compile_definitions(test_support PUBLIC OPDOCK_SANITIZED)
endif()

add_custom_target(opdock_tests)
add_dependencies(opdock_tests opdock_plugins)
if(TARGET opdock_cli)
  add_dependencies(opdock_tests opdock_cli)
endif()

# add_test_plugin(NAME SOURCE [DEFINE ...] [LINK ...]), in a suite.cmake, gives the suite the library
# tests/plugins/libNAME.so of the build tree.
set(libraries ${CMAKE_CURRENT_BINARY_DIR}/plugins)
function(add_test_plugin name source)
  cmake_parse_arguments(PARSE_ARGV 2 with "" "" "DEFINE;LINK")
  opdock_add_plugin(test_${name} ${source})
  target_compile_definitions(test_${name} PRIVATE ${with_DEFINE})
  target_link_libraries(test_${name} PRIVATE ${with_LINK})
  set_target_properties(test_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${libraries})
  add_dependencies(test_${suite} test_${name})
endfunction()

set(discovery "include(\"${CMAKE_CURRENT_SOURCE_DIR}/support/discover.cmake\")\n")
foreach(suite c cli engine graph io onnx ops registry sdk)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE test_support)
  add_dependencies(opdock_tests test_${suite})
  string(APPEND discovery "discover_tests(${suite} ${emulator} \"$<TARGET_FILE:test_${suite}>\")\n")
  include(${suite}/suite.cmake OPTIONAL)
endforeach()
file(GENERATE OUTPUT discover_tests.cmake CONTENT "${discovery}")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES
  ${CMAKE_CURRENT_BINARY_DIR}/discover_tests.cmake)

# The examples are built as a user would build them, for this machine and with no sanitizer.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(install)
  if(OPDOCK_FRONT_END_TESTS)
    add_test(NAME java/junit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/java/run.sh ${PROJECT_VERSION})
    add_test(NAME python/pytest COMMAND ${PROJECT_SOURCE_DIR}/build/python/venv/bin/pytest -q
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
elseif(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  add_subdirectory(fuzz)
endif()

add_executable(bench_overhead bench/overhead.cpp)
target_link_libraries(bench_overhead PRIVATE opdock::opdock opdock::sdk)
add_executable(bench_composing bench/composing.cpp)
target_link_libraries(bench_composing PRIVATE opdock::opdock opdock::sdk)
add_executable(bench_c_memory bench/memory.c)
target_link_libraries(bench_c_memory PRIVATE opdock::c)
add_executable(bench_repeat bench/repeat.cpp)
target_link_libraries(bench_repeat PRIVATE opdock::opdock)
