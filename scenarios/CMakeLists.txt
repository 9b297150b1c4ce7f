fakenpu_folders(format)
