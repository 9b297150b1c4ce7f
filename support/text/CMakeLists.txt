fakenpu_library(text USES fakenpu_base PRIVATE nlohmann_json::nlohmann_json)
