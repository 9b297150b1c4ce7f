# The program finds the package in one place, in a build tree as in an install tree.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/fakenpu")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/fakenpu/python" SYMBOLIC)
