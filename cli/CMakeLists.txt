add_subdirectory(report)

fakenpu_library(cli USES fakenpu_targets
                PRIVATE fakenpu_report fakenpu_campaign fakenpu_shrink fakenpu_properties fakenpu_generate
                        fakenpu_format fakenpu_profile fakenpu_heuristics fakenpu_passes fakenpu_onnx_read
                        fakenpu_onnx_write fakenpu_external_heuristic fakenpu_registry CLI11::CLI11
                        fakenpu_explain fakenpu_rewrite fakenpu_compare fakenpu_test_command fakenpu_outputs)
get_target_property(sources fakenpu_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "^main\\.cpp$")
fakenpu_glob(commands "commands/*.cpp")
set_property(TARGET fakenpu_cli PROPERTY SOURCES ${sources} ${commands})

set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS "FAKENPU_VERSION=\"${PROJECT_VERSION}\"")

add_executable(fakenpu main.cpp)
target_link_libraries(fakenpu PRIVATE fakenpu_cli)
