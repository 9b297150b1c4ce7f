fakenpu_library(execute USES fakenpu_partition PRIVATE Threads::Threads TESTS_USE fakenpu_fake fakenpu_onnx_read rapidcheck)
