fakenpu_library(onnx_write USES fakenpu_graph)
