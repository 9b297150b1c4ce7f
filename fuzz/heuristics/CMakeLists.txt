fakenpu_library(external_heuristic USES fakenpu_heuristics PRIVATE fakenpu_process nlohmann_json::nlohmann_json
                TESTS_USE fakenpu_oracle)
add_subdirectory(oracle)
