# Tests of an installed tree that has been moved, each of which builds a separate project.
function(add_install_test name)
  add_test(NAME install/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/steps.sh ${ARGN})
  set_tests_properties(install/${name} PROPERTIES
    ENVIRONMENT "SOURCE=${PROJECT_SOURCE_DIR};BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
  if(name STREQUAL move)
    set_tests_properties(install/${name} PROPERTIES FIXTURES_SETUP installed)
  else()
    set_tests_properties(install/${name} PROPERTIES FIXTURES_REQUIRED installed)
  endif()
endfunction()

add_install_test(move install_and_move)
add_install_test(standard_plugin_alone standard_plugin summary_stats)
add_install_test(fetch_content fetch_content)

# What each program must print. A folder that is not named here holds a plugin.
set(digits_prints "357 of 360 correct")
set(dlpack_prints "now 36.*sum to 14 and 77")
set(embed_prints "row: 2.9584.*: -4.0.*shows a 7")

file(GLOB projects CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/CMakeLists.txt)
foreach(project IN LISTS projects)
  cmake_path(GET project PARENT_PATH folder)
  cmake_path(GET folder FILENAME example)
  if(DEFINED ${example}_prints)
    add_install_test(example_${example} program ${example} "${${example}_prints}")
  else()
    add_install_test(example_${example} plugin ${example})
  endif()
endforeach()
