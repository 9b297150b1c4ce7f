add_executable(verdict_self_test self_test.cpp half_target.cpp)
set_target_properties(verdict_self_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(verdict_self_test PRIVATE fakenpu_generate fakenpu_properties fakenpu_reference fakenpu_registry
                                                fakenpu_onnx_read fakenpu_fmt)

foreach(target native ort ort-optimize half)
  add_test(NAME VerdictSelfTest.${target} COMMAND verdict_self_test ${target} 150 all-ops)
  set_tests_properties(VerdictSelfTest.${target} PROPERTIES LABELS unsanitized)
endforeach()
