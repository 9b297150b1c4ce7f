fakenpu_library(external_heuristic USES fakenpu_heuristics PRIVATE nlohmann_json::nlohmann_json
                TESTS_USE fakenpu_oracle)
target_compile_options(fakenpu_external_heuristic PRIVATE ${FAKENPU_COLD_CODE})
add_subdirectory(oracle)
