fakenpu_library(properties USES fakenpu_targets fakenpu_known_faults fakenpu_reference PRIVATE fakenpu_rounding fakenpu_oracle fakenpu_shape_rules fakenpu_generate
                TESTS_USE fakenpu_onnx_read)
