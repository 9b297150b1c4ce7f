fakenpu_library(ort_records USES fakenpu_profile PRIVATE fakenpu_yaml nlohmann_json::nlohmann_json)
target_compile_options(fakenpu_ort_records PRIVATE ${FAKENPU_WARM_CODE})
