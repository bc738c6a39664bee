# Included by each standard plugin, whether it is built with the core or alone against an installed
# one. opdock_standard_plugin(NAME) builds the folder's sources as the target plugin_NAME.
# After USES come the plugins whose ops it invokes, which any build of a few plugins then includes.
if(NOT TARGET opdock::sdk)
  find_package(opdock REQUIRED)
endif()

function(opdock_standard_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 it "" "" USES)
  set_property(GLOBAL PROPERTY OPDOCK_USED_BY_${name} ${it_USES})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  opdock_add_plugin(plugin_${name} ${sources})
  target_include_directories(plugin_${name} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/..)
  set_target_properties(plugin_${name} PROPERTIES OUTPUT_NAME ${name})
  if(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set_target_properties(plugin_${name} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/opdock)
  endif()
  if(TARGET opdock_plugins)
    add_dependencies(opdock_plugins plugin_${name})
  endif()
  install(TARGETS plugin_${name} LIBRARY DESTINATION lib/opdock)
endfunction()
