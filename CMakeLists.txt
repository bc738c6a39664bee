cmake_minimum_required(VERSION 3.25)
project(opdock VERSION 1.1.0 LANGUAGES C CXX DESCRIPTION "A runtime for tensor ops from plugins")

option(OPDOCK_TESTS "Configure the tests, which the target opdock_tests builds" ${PROJECT_IS_TOP_LEVEL})
option(OPDOCK_JAVA "Configure the native part of the jar, which Maven builds" OFF)
option(OPDOCK_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${OPDOCK_WERROR}>:-Werror>)

# A bundle has ten small binaries, and each segment of each is padded to a page.
add_link_options(LINKER:-z,noseparate-code)
# Tables of kernels need many relocations. Packed, they are far smaller, but need glibc 2.36,
# and on arm64 binutils 2.43.
include(CheckLinkerFlag)
include(CheckSymbolExists)
check_symbol_exists(DT_RELR elf.h OPDOCK_HAS_PACKED_RELOCATIONS)
check_linker_flag(C LINKER:--fatal-warnings,-z,pack-relative-relocs OPDOCK_LINKER_PACKS)
if(OPDOCK_HAS_PACKED_RELOCATIONS AND OPDOCK_LINKER_PACKS)
  add_link_options(LINKER:-z,pack-relative-relocs)
endif()

# The build tree has the layout of an installed one, since the core finds plugins beside itself.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(PROJECT_IS_TOP_LEVEL AND CMAKE_BUILD_TYPE STREQUAL Release)
  install(CODE "set(CMAKE_INSTALL_DO_STRIP ON)")
endif()

add_subdirectory(core)
add_subdirectory(plugins)

if(PROJECT_IS_TOP_LEVEL)
  include(core/cmake/packaging.cmake)
else()
  # Whatever links the core needs the standard plugins too, although nothing links those.
  add_dependencies(opdock opdock_plugins)
endif()

if(OPDOCK_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
