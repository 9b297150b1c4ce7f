fakenpu_library(format USES fakenpu_profile fakenpu_passes fakenpu_onnx_read fakenpu_onnx_write
                TESTS_USE fakenpu_generate)
set_source_files_properties(read.cpp read_runs.cpp write.cpp values.cpp PROPERTIES COMPILE_OPTIONS "${FAKENPU_WARM_CODE}")

fakenpu_pytest(format/schemas "${PROJECT_SOURCE_DIR}/schemas" ENVIRONMENT "FAKENPU_PROGRAM=$<TARGET_FILE:fakenpu>")
