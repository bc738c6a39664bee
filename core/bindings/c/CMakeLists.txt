# The C API is a library of its own, so that bundles and C++ programs do without it.
add_library(opdock_c SHARED graphs.cpp ops.cpp process.cpp tensors.cpp)
add_library(opdock::c ALIAS opdock_c)
opdock_front_end(opdock_c exports.map)
set_target_properties(opdock_c PROPERTIES EXPORT_NAME c SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(opdock_c PUBLIC ${headers})
install(TARGETS opdock_c EXPORT opdock-targets LIBRARY DESTINATION lib)
