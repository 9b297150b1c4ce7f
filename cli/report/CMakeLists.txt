fakenpu_library(report USES fakenpu_base PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(fakenpu_report PRIVATE ${FAKENPU_COLD_CODE})
