set(OPDOCK_PLUGINS "" CACHE STRING "The standard plugins to build, such as conv;linalg. Empty: all")

add_custom_target(opdock_plugins)

set(chosen ${OPDOCK_PLUGINS})
if(NOT chosen)
  file(GLOB chosen CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  list(TRANSFORM chosen REPLACE /CMakeLists.txt "")
endif()
# Some invoke the matrix product.
if(chosen MATCHES "aggregate|attention|recurrent" AND NOT linalg IN_LIST chosen)
  list(APPEND chosen linalg)
endif()
foreach(plugin IN LISTS chosen)
  add_subdirectory(${plugin})
endforeach()
