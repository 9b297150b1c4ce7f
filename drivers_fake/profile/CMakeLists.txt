fakenpu_library(profile USES fakenpu_driver fakenpu_ops fakenpu_yaml TESTS_USE fakenpu_passes fakenpu_onnx_read)
set_source_files_properties(read.cpp write.cpp load.cpp PROPERTIES COMPILE_OPTIONS "${FAKENPU_WARM_CODE}")
fakenpu_embed(fakenpu_profile bundled_profiles.inc "../profiles/*.yaml")

fakenpu_pytest(profile/attribute_defaults test_attributes.py)
