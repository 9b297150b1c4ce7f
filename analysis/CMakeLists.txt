add_subdirectory(shown)
add_subdirectory(rewrite)
add_subdirectory(explain)
add_subdirectory(compare)
