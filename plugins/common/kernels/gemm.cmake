# The static library opdock_gemm, behind gemm.hpp.
include(${CMAKE_CURRENT_LIST_DIR}/highway.cmake)
if(NOT TARGET opdock_gemm)
  file(GLOB gemm_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/gemm/*.cpp)
  add_library(opdock_gemm STATIC ${gemm_sources})
  target_link_libraries(opdock_gemm PUBLIC opdock::sdk opdock_highway)
  target_include_directories(opdock_gemm PRIVATE ${CMAKE_CURRENT_LIST_DIR}/../..)
  # Unoptimised tiles would take most of the time of a debugged or sanitized program.
  target_compile_options(opdock_gemm PRIVATE $<$<CONFIG:Debug>:-O1>)
  # On arm64 g++ would move all of a tile's loads first, and then run out of registers.
  target_compile_options(opdock_gemm PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-schedule-insns>)
  set_target_properties(opdock_gemm PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endif()
