get_property(opdock_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(CXX IN_LIST opdock_languages)
  find_package(fmt QUIET) # Only opdock::opdock needs it: plugins and opdock::c do not.
endif()
include(${CMAKE_CURRENT_LIST_DIR}/opdock-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/opdock_add_plugin.cmake)

# libopdock_c finds the core by its run path. Told of the core, CMake would ask C programs for fmt.
get_target_property(opdock_configurations opdock::c IMPORTED_CONFIGURATIONS)
foreach(opdock_configuration IN LISTS opdock_configurations)
  set_property(TARGET opdock::c PROPERTY IMPORTED_LINK_DEPENDENT_LIBRARIES_${opdock_configuration})
endforeach()
