fakenpu_library(text USES fakenpu_base PRIVATE fakenpu_boost nlohmann_json::nlohmann_json)
