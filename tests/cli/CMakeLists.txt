# The command line with heuristics that misbehave, made as a user would make their own.
add_executable(faulty_fakenpu faulty_fakenpu.cpp)
set_target_properties(faulty_fakenpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_compile_options(faulty_fakenpu PRIVATE -O0)
target_link_libraries(faulty_fakenpu PRIVATE fakenpu_cli)

# fakenpu_pytest(NAME FILE [LABEL...]): one file of end-to-end tests as one ctest test.
function(fakenpu_pytest name file)
  add_test(NAME ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
           COMMAND "${PROJECT_SOURCE_DIR}/tests/cli/run_pytest" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${ARGN}"
                       ENVIRONMENT "FAKENPU_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

fakenpu_pytest(cli.usage test_usage.py)
fakenpu_pytest(cli.replay test_replay.py)
fakenpu_pytest(cli.campaigns test_campaigns.py)
fakenpu_pytest(cli.explain test_explain.py unsanitized)
fakenpu_pytest(cli.shrink test_shrink.py unsanitized)
fakenpu_pytest(cli.heuristics test_heuristics.py unsanitized)
fakenpu_pytest(cli.workers test_workers.py unsanitized)
fakenpu_pytest(cli.limits test_limits.py unsanitized)
