target_link_libraries(test_c PRIVATE opdock::c)
add_test_plugin(soft_clip ${PROJECT_SOURCE_DIR}/examples/soft_clip/soft_clip.cpp)
