fakenpu_library(ort_target USES fakenpu_targets
                PRIVATE fakenpu_hosted fakenpu_onnx_runtime fakenpu_onnx_write fakenpu_yaml)
add_dependencies(fakenpu_ort_target fakenpu_ort)
fakenpu_embed(fakenpu_ort_target known_faults.inc known_faults.yaml "known_faults/*.yaml")
target_link_libraries(fakenpu_ort_target PUBLIC fakenpu_known_faults)

if(FAKENPU_BUILD_TESTS)
  add_subdirectory(tests)
endif()
