fakenpu_library(explain USES fakenpu_targets fakenpu_report
                PRIVATE fakenpu_campaign fakenpu_fake fakenpu_partition fakenpu_passes fakenpu_onnx_write
                TESTS_USE fakenpu_format fakenpu_heuristics fakenpu_onnx_read)

# The time goes into planning, which is not here.
target_compile_options(fakenpu_explain PRIVATE ${FAKENPU_COLD_CODE})
