fakenpu_library(profile USES fakenpu_driver fakenpu_ops fakenpu_yaml TESTS_USE fakenpu_passes fakenpu_onnx_read)
fakenpu_embed(fakenpu_profile bundled_profiles.inc "../profiles/*.yaml")

fakenpu_pytest(profile/attribute_defaults test_attributes.py)
fakenpu_pytest(profile/operator_table test_operator_table.py)
