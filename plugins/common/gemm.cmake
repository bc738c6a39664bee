# The static library opdock_gemm, behind gemm.hpp. Only Highway's headers are needed.
if(NOT TARGET opdock_gemm)
  find_path(OPDOCK_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
  file(GLOB gemm_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/gemm/*.cpp)
  add_library(opdock_gemm STATIC ${gemm_sources})
  target_link_libraries(opdock_gemm PUBLIC opdock::sdk)
  target_include_directories(opdock_gemm PRIVATE ${CMAKE_CURRENT_LIST_DIR}/..)
  target_include_directories(opdock_gemm SYSTEM PUBLIC ${OPDOCK_HIGHWAY_INCLUDE_DIR})
  set_target_properties(opdock_gemm PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endif()
