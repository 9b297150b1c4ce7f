fakenpu_library(format USES fakenpu_profile fakenpu_passes fakenpu_onnx_read fakenpu_onnx_write)
set_source_files_properties(read.cpp read_runs.cpp write.cpp values.cpp PROPERTIES COMPILE_OPTIONS -O1)
