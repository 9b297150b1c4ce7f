fakenpu_library(onnx_read USES fakenpu_graph fakenpu_ops
                PRIVATE fakenpu_onnx_runtime fakenpu_onnx_write ONNX::onnx protobuf::libprotobuf fakenpu_boost)

# ThreadSanitizer changes the layout of protobuf's classes, which would then disagree with the prebuilt libonnx.
target_compile_options(fakenpu_onnx_read PRIVATE -fno-sanitize=thread)
