fakenpu_folders(yaml profile onnxruntime)
