# Read by ctest once it has discovered the tests. Thousands of ONNX Runtime sessions and gigabytes of weights are too
# slow under the sanitizers.
if(onnx_suite_test_TESTS)
  set_tests_properties(${onnx_suite_test_TESTS} PROPERTIES LABELS unsanitized)
endif()
