add_executable(fuzz_benchmark fuzz_benchmark.cpp)
target_link_libraries(fuzz_benchmark PRIVATE fakenpu_generate fakenpu_campaign fakenpu_ort_target fakenpu_onnx_read
                                             fakenpu_onnx_runtime benchmark::benchmark fakenpu_fmt)

add_executable(model_benchmark model_benchmark.cpp)
target_link_libraries(model_benchmark PRIVATE fakenpu_campaign fakenpu_onnx_read fakenpu_onnx_runtime fakenpu_onnx_write
                                              fakenpu_fmt)

add_executable(provider_benchmark provider_benchmark.cpp)
target_link_libraries(provider_benchmark PRIVATE fakenpu_campaign fakenpu_ort_target fakenpu_onnx_read fakenpu_fmt)
