fakenpu_library(command_target USES fakenpu_targets fakenpu_known_faults
                PRIVATE fakenpu_hosted fakenpu_onnx_write fakenpu_partition fakenpu_process fakenpu_reference
                        fakenpu_text nlohmann_json::nlohmann_json)
# `--target tflite` loads the delegate, and an installation holds it.
add_dependencies(fakenpu_command_target fakenpu_tflite)
