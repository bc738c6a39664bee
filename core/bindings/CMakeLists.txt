find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# opdock_front_end(TARGET EXPORTS) builds a library over the public headers, which lies beside the
# core and exports what a version script lists. The core does the work, so it is built to be small.
function(opdock_front_end target exports)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_definitions(${target} PRIVATE OPDOCK_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os> -ffunction-sections)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core)
  target_include_directories(${target} SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
  target_link_libraries(${target} PRIVATE opdock::opdock)
  target_link_options(${target} PRIVATE LINKER:--gc-sections
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports}")
endfunction()

add_subdirectory(c)
if(OPDOCK_JAVA)
  add_subdirectory(java)
endif()
if(SKBUILD AND SKBUILD_PROJECT_NAME STREQUAL opdock)
  add_subdirectory(python)
endif()
