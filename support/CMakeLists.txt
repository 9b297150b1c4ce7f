add_subdirectory(process)
add_subdirectory(text)
add_subdirectory(yaml)
