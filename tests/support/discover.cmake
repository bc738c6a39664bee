# Run by ctest. Adds a test named SUITE/CASE for each case that a Boost.Test program lists.
function(discover_tests suite program)
  execute_process(COMMAND ${program} --list_content ERROR_VARIABLE listing RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    add_test(${suite}/build_the_target_opdock_tests_first ${program})
    return()
  endif()

  # The listing is a tree, indented by four. The rows of a data case, named _0, _1, ..., stay as one.
  string(REGEX REPLACE " +_[0-9]+\\*\n" "" listing "${listing}")
  # A disabled case has a space in the place of the star.
  string(REGEX REPLACE " +[a-z0-9_]+ \n" "" listing "${listing}")
  string(REGEX MATCHALL "[^\n*]+" lines "${listing}")
  set(path "")
  foreach(line IN LISTS lines ITEMS end)
    string(REGEX MATCH "^( *)(.+)" line "${line}")
    string(LENGTH "${CMAKE_MATCH_1}" indent)
    math(EXPR depth "${indent} / 4")
    list(LENGTH path previous_depth)
    if(depth LESS previous_depth)
      list(JOIN path / case)
      add_test("${suite}/${case}" ${program} "--run_test=${case}")
      set_tests_properties("${suite}/${case}" PROPERTIES
        TIMEOUT 900 ENVIRONMENT OMP_WAIT_POLICY=passive)
      list(SUBLIST path 0 ${depth} path)
    endif()
    list(APPEND path "${CMAKE_MATCH_2}")
  endforeach()
endfunction()
