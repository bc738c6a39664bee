add_dependencies(test_cli opdock_cli opdock_plugins)
target_compile_definitions(test_cli PRIVATE OPDOCK_DIGITS_DIR="${PROJECT_SOURCE_DIR}/examples/digits")

add_test_plugin(faulty ${CMAKE_CURRENT_LIST_DIR}/faulty/faulty.cpp)
add_test_plugin(layers ${PROJECT_SOURCE_DIR}/examples/layers/layers.cpp)
set(adder ${CMAKE_CURRENT_SOURCE_DIR}/registry/plugins/adder.c)
add_test_plugin(named_adder ${adder} DEFINE KEYS=1 CALLS_HELPER LINK test_helper)
add_test_plugin(pinned_adder ${adder} DEFINE KEYS=1 LINK -Wl,-z,nodelete)
