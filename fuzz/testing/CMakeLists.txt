fakenpu_library(testing USES fakenpu_targets fakenpu_generate rapidcheck GTest::gtest
                PRIVATE fakenpu_campaign fakenpu_registry fakenpu_shrink fakenpu_properties fakenpu_format fakenpu_onnx_read
                TESTS_USE rapidcheck_gtest fakenpu_heuristics)
