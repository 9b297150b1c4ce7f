fakenpu_library(ort_target USES fakenpu_targets fakenpu_known_faults
                PRIVATE fakenpu_hosted fakenpu_onnx_runtime fakenpu_onnx_read fakenpu_onnx_write fakenpu_reference
                        fakenpu_outputs)
add_dependencies(fakenpu_ort_target fakenpu_ort)
fakenpu_embed(fakenpu_ort_target known_faults.inc known_faults.yaml "known_faults/*.yaml")
fakenpu_embed(fakenpu_ort_target webgpu_faults.inc webgpu/known_faults.yaml "webgpu/known_faults/*.yaml")

if(FAKENPU_BUILD_TESTS)
  add_subdirectory(tests)
endif()
