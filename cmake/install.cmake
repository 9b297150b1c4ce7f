# What other projects get: the same names from add_subdirectory as from an installed package.

include("${CMAKE_CURRENT_LIST_DIR}/add_scenarios.cmake")
add_executable(fakenpu::fakenpu ALIAS fakenpu)
