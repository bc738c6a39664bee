# append_copyright(NAME NOTICE) appends the copyright file of the Debian package that holds the
# library NAME to the file NOTICE. Other systems have no such file.
function(append_copyright name notice)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX REPLACE "[:,].*" "" package "${owner}")
  if(package AND EXISTS "/usr/share/doc/${package}/copyright")
    file(READ /usr/share/doc/${package}/copyright text)
    file(APPEND ${notice} "\n==== ${name} ====\n\n${text}")
  endif()
endfunction()

# carry_libraries(CORE FOLDER NOTICE_FOLDER) copies the libraries that the core needs, but for the C
# and C++ runtimes, to the folder where it is installed and looks first. A wheel or a jar cannot
# hold a symbolic link, so each becomes a plain file under the name by which it is loaded. Their
# licences go in NOTICE_FOLDER/THIRD-PARTY.txt.
function(carry_libraries core folder notice_folder)
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${core} RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES ^ld-linux "^lib(c|m|mvec|dl|pthread|rt|stdc\\+\\+|gcc_s)\\.so")
  file(MAKE_DIRECTORY ${folder} ${notice_folder})
  set(notice ${notice_folder}/THIRD-PARTY.txt)
  file(COPY_FILE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/THIRD-PARTY.txt ${notice})
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${folder}/${name})
    append_copyright(${name} ${notice})
  endforeach()
endfunction()
