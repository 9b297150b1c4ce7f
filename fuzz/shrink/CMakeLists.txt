fakenpu_library(shrink USES fakenpu_format fakenpu_ops
                PRIVATE fakenpu_properties fakenpu_onnx_read fakenpu_profile fakenpu_passes
                TESTS_USE fakenpu_generate fakenpu_targets fakenpu_onnx_write)
