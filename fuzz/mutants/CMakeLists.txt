if(FAKENPU_BUILD_TESTS)
  add_test(NAME Mutants.StillApply COMMAND "${PROJECT_SOURCE_DIR}/ci/mutants" --check)
endif()
