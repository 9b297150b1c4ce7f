fakenpu_plugin(tflite)
target_link_libraries(fakenpu_tflite PRIVATE fakenpu_hosted fmt::fmt-header-only)
