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
add_install_test(plugins_name_those_that_they_use declared_uses)
add_install_test(plugin_by_clang plugin_by_clang soft_clip)
add_install_test(tar_gz package TGZ)
add_install_test(deb package DEB)
# With this build's own settings, so that ccache has compiled the core already.
add_install_test(fetch_content fetch_content
  -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} -DOPDOCK_WERROR=${OPDOCK_WERROR}
  -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER})

# What each program must print. A folder that is not named here holds a plugin.
set(c_host_prints "sum to 6 and 15.*shows a 7")
set(digits_prints "357 of 360 correct")
set(dlpack_prints "now 36.*sum to 14 and 77")
set(pipeline_prints "scores: -1.3422 -0.0192")
set(embed_prints "row: 2.9584.*: -4.0.*shows a 7")

add_install_test(program_by_pkg_config program_by_pkg_config "${embed_prints}")
add_install_test(c_program_by_pkg_config c_program_by_pkg_config "${c_host_prints}")
foreach(compiler g++ clang++-19)
  add_install_test(plugin_by_pkg_config_${compiler} plugin_by_pkg_config ${compiler})
  add_install_test(slips_refused_by_${compiler} refused ${compiler})
endforeach()

# What an op of each plugin gives for the numbers 0 to 23 in shape [2, 3, 4].
set(c_plugin_call plain.halve "[10.  10.5 11.  11.5]]]")
set(custom_node_call "com.microsoft.QuickGelu --attr alpha=0" "[10.  10.5 11.  11.5]]]")
set(elementwise_call "acme.midpoint --scalar 1" "[10.5 11.  11.5 12. ]")
set(fold_call "acme.peak_to_peak --axes 0,1" "[20. 20. 20. 20.]")
set(layers_call "acme.rms_norm --attr epsilon=0.5" "[[[0.         0.5        1.         1.5       ]")
set(override_call transform_strict/29 "[0.        0.7777778 0.984127  1.       ]")
set(soft_clip_call "acme.soft_clip --params 3" "2.1818182 2.25      2.30769")
set(whole_tensor_call "signals.moving_average --params 0.5" "[[[ 0.     0.5    1.25   2.125]")

file(GLOB projects CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/CMakeLists.txt)
foreach(project IN LISTS projects)
  cmake_path(GET project PARENT_PATH folder)
  cmake_path(GET folder FILENAME example)
  if(DEFINED ${example}_prints)
    add_install_test(example_${example} program ${example} "${${example}_prints}")
  else()
    add_install_test(example_${example} plugin ${example} ${${example}_call})
    set_property(TEST install/example_${example} PROPERTY FIXTURES_SETUP example_plugins)
  endif()
endforeach()

# plugins/README.md and REFERENCE.md against the examples and the registry.
foreach(part snippets commands reference)
  add_test(NAME manual/${part} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${part})
  set_property(TEST manual/${part} PROPERTY
    ENVIRONMENT SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_property(TEST manual/commands PROPERTY FIXTURES_REQUIRED installed example_plugins)
set_property(TEST manual/reference PROPERTY FIXTURES_REQUIRED installed)
