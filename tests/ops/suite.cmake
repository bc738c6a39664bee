# For tensors that end at a locked page.
target_sources(test_ops PRIVATE ${PROJECT_SOURCE_DIR}/core/cli/check/memory.cpp)
