fakenpu_library(explain USES fakenpu_campaign fakenpu_registry fakenpu_text
                PRIVATE fakenpu_fake fakenpu_partition fakenpu_passes fakenpu_onnx_write
                TESTS_USE fakenpu_format fakenpu_heuristics fakenpu_onnx_read)
