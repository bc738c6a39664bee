# carry_libraries(CORE FOLDER) copies the libraries that the core needs, but for the C and C++
# runtimes, to the folder where it is installed and looks first. A wheel or a jar cannot hold a
# symbolic link, so each becomes a plain file under the name by which it is loaded.
function(carry_libraries core folder)
  file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${core} RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES ^ld-linux "^lib(c|m|mvec|dl|pthread|rt|stdc\\+\\+|gcc_s)\\.so")
  file(MAKE_DIRECTORY ${folder})
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE ${library} ${folder}/${name})
  endforeach()
endfunction()
