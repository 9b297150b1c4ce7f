fakenpu_folders(base graph ops onnx/write onnx/runtime onnx/read driver passes partition/heuristics partition execute)
