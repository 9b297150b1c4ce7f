fakenpu_library(shown USES fakenpu_passes
                PRIVATE fakenpu_campaign fakenpu_hosted fakenpu_onnx_runtime fakenpu_ort_target)
