fakenpu_folders(generate targets targets/ort heuristics properties shrink campaign testing libfuzzer mutants)
