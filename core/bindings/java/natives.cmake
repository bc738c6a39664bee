# Writes org/opdock/PLATFORM.zip and META-INF/THIRD-PARTY.txt in resources/, under the working
# directory. The libraries come from an install, since that strips them and sets their search paths.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/../carry_libraries.cmake)

set(installed ${CMAKE_CURRENT_BINARY_DIR}/installed)
set(resources ${CMAKE_CURRENT_BINARY_DIR}/resources/org/opdock)
file(REMOVE_RECURSE ${installed})
file(MAKE_DIRECTORY ${resources})
set(run COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET)

execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${installed} ${run})
execute_process(COMMAND ${CMAKE_STRIP} -o ${installed}/lib/libopdock_jni.so ${JNI} ${run})
carry_libraries(${CORE} ${installed}/lib ${CMAKE_CURRENT_BINARY_DIR}/resources/META-INF)
file(GLOB_RECURSE libraries RELATIVE ${installed}/lib ${installed}/lib/*.so*)
list(FILTER libraries EXCLUDE REGEX "^libopdock(_c\\..*|\\.so)$")
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf ${resources}/${PLATFORM}.zip --format=zip ${libraries}
  WORKING_DIRECTORY ${installed}/lib ${run})
