add_library(fakenpu_model_tests STATIC support.cpp random_node.cpp)
target_compile_options(fakenpu_model_tests PRIVATE -O0)
target_link_libraries(fakenpu_model_tests PUBLIC fakenpu_generate fakenpu_properties fakenpu_onnx_read
                      fakenpu_onnx_runtime fakenpu_onnx_write fakenpu_fmt GTest::gtest)
fakenpu_tests(models fakenpu_model_tests)

add_subdirectory(suite)
