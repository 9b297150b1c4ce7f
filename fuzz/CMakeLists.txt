fakenpu_folders(generate targets targets/ort properties shrink campaign)
