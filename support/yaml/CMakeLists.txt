fakenpu_library(yaml USES fakenpu_base PRIVATE yaml-cpp::yaml-cpp)
