fakenpu_library(explain USES fakenpu_campaign fakenpu_registry fakenpu_text
                PRIVATE fakenpu_fake fakenpu_heuristics fakenpu_onnx_write fakenpu_ort_target fakenpu_partition
                        fakenpu_passes fakenpu_rewrite fakenpu_shown
                TESTS_USE fakenpu_format fakenpu_onnx_read)
