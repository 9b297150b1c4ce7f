fakenpu_library(format USES fakenpu_profile fakenpu_passes fakenpu_onnx_read fakenpu_onnx_write
                TESTS_USE fakenpu_generate)

fakenpu_pytest(format/schemas "${PROJECT_SOURCE_DIR}/schemas" ENVIRONMENT "FAKENPU_PROGRAM=$<TARGET_FILE:fakenpu>")
