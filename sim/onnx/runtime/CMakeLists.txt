fakenpu_library(onnx_runtime USES fakenpu_graph fakenpu_ops fakenpu_ort_headers
                PRIVATE fakenpu_onnx_write ${CMAKE_DL_LIBS})
set_source_files_properties(ort_library.cpp PROPERTIES COMPILE_DEFINITIONS
                            "FAKENPU_ORT_LIBRARY=\"${FAKENPU_ORT_LIBRARY}\"")
