# What users link, under the same names whether fakenpu is installed or a subdirectory.
add_library(fakenpu_api INTERFACE)
target_include_directories(fakenpu_api INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_link_libraries(fakenpu_api INTERFACE fakenpu_cli fakenpu_targets fakenpu_heuristics fakenpu_properties
                                            fakenpu_format fakenpu_profile fakenpu_onnx_read)
set_target_properties(fakenpu_api PROPERTIES EXPORT_NAME api)
add_library(fakenpu::api ALIAS fakenpu_api)

add_library(fakenpu_api_testing INTERFACE)
target_link_libraries(fakenpu_api_testing INTERFACE fakenpu_api fakenpu_testing rapidcheck_gtest)
set_target_properties(fakenpu_api_testing PROPERTIES EXPORT_NAME testing)
add_library(fakenpu::testing ALIAS fakenpu_api_testing)

fakenpu_tests(api fakenpu::testing)
