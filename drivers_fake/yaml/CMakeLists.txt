fakenpu_library(yaml USES fakenpu_base PRIVATE yaml-cpp::yaml-cpp)
target_compile_options(fakenpu_yaml PRIVATE ${FAKENPU_WARM_CODE})
