# The command line with heuristics that misbehave, made as a user would make their own.
add_executable(faulty_fakenpu faulty_fakenpu.cpp)
set_target_properties(faulty_fakenpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_compile_options(faulty_fakenpu PRIVATE -O0)
target_link_libraries(faulty_fakenpu PRIVATE fakenpu_cli)

fakenpu_pytest(cli/usage test_usage.py SANITIZED)
fakenpu_pytest(cli/replay test_replay.py SANITIZED)
fakenpu_pytest(cli/campaigns test_campaigns.py SANITIZED)
fakenpu_pytest(cli/explain test_explain.py)
fakenpu_pytest(cli/shrink test_shrink.py)
fakenpu_pytest(cli/heuristics test_heuristics.py)
fakenpu_pytest(cli/workers test_workers.py)
fakenpu_pytest(cli/limits test_limits.py)
