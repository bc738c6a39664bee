# A wheel is an installed tree inside the Python package, with the extension module at its top.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(opdock_python NB_DOMAIN opdock NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
opdock_front_end(opdock_python exports.map)
set_target_properties(opdock_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN/lib)
set_source_files_properties(arrays.cpp interpreter.cpp ops.cpp PROPERTIES COMPILE_OPTIONS -O2)
# First, since Debian puts the headers of its own, older NumPy among Python's.
target_include_directories(opdock_python SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_options(nanobind-static PRIVATE -w) # Its sources are not held to our warnings.

install(TARGETS opdock_python LIBRARY DESTINATION .)
install(FILES _opdock_command.py DESTINATION ${SKBUILD_PLATLIB_DIR})
install(SCRIPT ../carry_libraries.cmake)
install(CODE "carry_libraries(\"$<TARGET_FILE:opdock>\" \"\${CMAKE_INSTALL_PREFIX}/lib\"
  \"\${CMAKE_INSTALL_PREFIX}\")")
