fakenpu_tests(onnx_suite fakenpu_model_tests)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/labels.cmake")
