# A damaged file is written through the schema that the reader uses.
target_include_directories(test_graph SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/core)
