# The target opdock_natives writes the archive of libraries that pom.xml puts in the jar.
find_package(JNI REQUIRED COMPONENTS JVM)

file(GLOB sources CONFIGURE_DEPENDS src/main/cpp/*.cpp)
add_library(opdock_jni MODULE EXCLUDE_FROM_ALL ${sources})
opdock_front_end(opdock_jni exports.map)
target_link_libraries(opdock_jni PRIVATE JNI::JNI)

add_custom_target(opdock_natives
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCORE=$<TARGET_FILE:opdock>
    -DJNI=$<TARGET_FILE:opdock_jni> -DPLATFORM=linux-${CMAKE_SYSTEM_PROCESSOR}
    -DCMAKE_OBJDUMP=${CMAKE_OBJDUMP} -DCMAKE_STRIP=${CMAKE_STRIP}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/natives.cmake
  VERBATIM)
add_dependencies(opdock_natives opdock_jni opdock_plugins opdock_cli opdock_c)
