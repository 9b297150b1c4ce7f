fakenpu_glob(sources "*.cpp")
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
add_library(fakenpu_ort MODULE ${sources})
fakenpu_reuse_precompiled(fakenpu_ort fakenpu_precompiled)
target_compile_definitions(fakenpu_ort PRIVATE FAKENPU_VERSION="${PROJECT_VERSION}")
target_link_libraries(fakenpu_ort PRIVATE fakenpu_hosted fakenpu_fake fakenpu_execute fakenpu_heuristics
                                          fakenpu_onnx_runtime fakenpu_ort_headers fakenpu_boost fmt::fmt-header-only)

# The plugin needs nothing but the C library, so that it loads in a process from any environment. It stays mapped
# because its last call can release the ONNX Runtime environment that unloads it.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(fakenpu_ort PROPERTIES LINK_DEPENDS "${exports}")
target_link_options(fakenpu_ort PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed LINKER:-z,nodelete)
if(NOT FAKENPU_SANITIZE)
  target_link_options(fakenpu_ort PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs LINKER:--gc-sections)
endif()

set(plugin "FAKENPU_PLUGIN=$<TARGET_FILE:fakenpu_ort>")
fakenpu_pytest(ort/plugin tests ENVIRONMENT "${plugin}" "NM=${CMAKE_NM}" "READELF=${CMAKE_READELF}")
fakenpu_pytest(ort/examples "${PROJECT_SOURCE_DIR}/examples/onnxruntime" ENVIRONMENT "${plugin}")
