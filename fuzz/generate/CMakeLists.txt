fakenpu_library(generate USES fakenpu_targets fakenpu_passes
                TESTS_USE fakenpu_properties fakenpu_registry fakenpu_onnx_read fakenpu_onnx_write)
