fakenpu_library(rewrite USES fakenpu_campaign fakenpu_onnx_read
                PRIVATE fakenpu_format fakenpu_onnx_write fakenpu_passes fakenpu_profile fakenpu_reference)
fakenpu_embed(fakenpu_rewrite rewrites.inc rewrites.onnxtxt)
