# The target opdock_highway, for kernels that include simd.hpp. Only Highway's headers are needed.
if(NOT TARGET opdock_highway)
  find_path(OPDOCK_HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
  add_library(opdock_highway INTERFACE)
  target_include_directories(opdock_highway SYSTEM INTERFACE ${OPDOCK_HIGHWAY_INCLUDE_DIR})
endif()
