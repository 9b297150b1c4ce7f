fakenpu_library(onnx_read USES fakenpu_graph PRIVATE ONNX::onnx protobuf::libprotobuf fakenpu_boost)

# Loading is cold code behind heavy headers. ThreadSanitizer changes the layout of protobuf's classes, which would
# then disagree with the prebuilt libonnx.
target_compile_options(fakenpu_onnx_read PRIVATE -O1 -fno-sanitize=thread)
