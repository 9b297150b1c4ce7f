fakenpu_library(hosted USES fakenpu_fake PRIVATE nlohmann_json::nlohmann_json TESTS_USE fakenpu_onnx_read)
