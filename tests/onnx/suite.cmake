target_include_directories(test_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
