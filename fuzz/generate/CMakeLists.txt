fakenpu_library(generate USES fakenpu_format fakenpu_ops PRIVATE fakenpu_passes
                TESTS_USE fakenpu_properties fakenpu_targets fakenpu_onnx_read fakenpu_onnx_write)
