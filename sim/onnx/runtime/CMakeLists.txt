fakenpu_library(onnx_runtime USES fakenpu_graph fakenpu_ops fakenpu_ort_headers
                PRIVATE fakenpu_onnx_write ${CMAKE_DL_LIBS})
set(default_library "${FAKENPU_ORT_LIBRARY}")
if(SKBUILD)
  set(default_library libonnxruntime.so.1) # a wheel's own copy, and never a file at some path of the build machine
endif()
set_source_files_properties(ort_library.cpp PROPERTIES COMPILE_DEFINITIONS "FAKENPU_ORT_LIBRARY=\"${default_library}\"")
