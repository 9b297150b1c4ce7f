# ci/package has the checks that build the whole project again.
add_test(NAME install/moved_tree
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_moved_tree" "${PROJECT_BINARY_DIR}" "${CMAKE_CXX_COMPILER}")
set_tests_properties(install/moved_tree PROPERTIES LABELS unsanitized)
