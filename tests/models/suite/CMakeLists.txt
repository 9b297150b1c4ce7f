# Thousands of ONNX Runtime sessions and gigabytes of weights: too slow under the sanitizers.
fakenpu_tests(onnx_suite fakenpu_model_tests)
set_directory_properties(PROPERTIES LABELS unsanitized)
