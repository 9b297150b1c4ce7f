fakenpu_plugin(ort)
target_compile_definitions(fakenpu_ort PRIVATE FAKENPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(fakenpu_ort PRIVATE fakenpu_hosted fakenpu_fake fakenpu_execute fakenpu_heuristics
                                          fakenpu_onnx_runtime fakenpu_ort_headers fakenpu_boost fakenpu_fmt)

set(plugin "FAKENPU_PLUGIN=$<TARGET_FILE:fakenpu_ort>")
fakenpu_pytest(ort/plugin tests ENVIRONMENT "${plugin}" "NM=${CMAKE_NM}" "READELF=${CMAKE_READELF}")
