fakenpu_folders(profile onnxruntime)
