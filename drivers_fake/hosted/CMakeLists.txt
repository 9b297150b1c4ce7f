fakenpu_library(hosted USES fakenpu_fake fakenpu_execute PRIVATE fakenpu_boost nlohmann_json::nlohmann_json
                TESTS_USE fakenpu_onnx_read)
