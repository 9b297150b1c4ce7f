if(NOT FAKENPU_BUILD_TESTS)
  return()
endif()

add_executable(mutant_behaviour behaviour.cpp)
fakenpu_reuse_precompiled(mutant_behaviour fakenpu_precompiled)
target_link_libraries(mutant_behaviour PRIVATE fakenpu_generate fakenpu_onnx_read fakenpu_onnx_write fakenpu_fmt)

add_test(NAME Mutants.StillApply COMMAND "${PROJECT_SOURCE_DIR}/ci/mutants" --check)
fakenpu_pytest(mutants/sites test_sites.py)
