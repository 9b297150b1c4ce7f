add_subdirectory(heuristic)
