# fakenpu_pytest(NAME PATH [SANITIZED] [ENVIRONMENT variable=value...])
#
# A ctest test that runs pytest on PATH, with the Python that ci/test provides; without that, it is skipped.
# Only a SANITIZED one also runs in the asan build.
function(fakenpu_pytest name path)
  cmake_parse_arguments(PARSE_ARGV 2 arg SANITIZED "" ENVIRONMENT)
  if(NOT FAKENPU_BUILD_TESTS)
    return()
  endif()
  cmake_path(ABSOLUTE_PATH path)
  add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/tests/run_pytest" "${path}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT "FAKENPU_BUILD=${PROJECT_BINARY_DIR};${arg_ENVIRONMENT}")
  if(NOT arg_SANITIZED)
    set_tests_properties(${name} PROPERTIES LABELS unsanitized)
  endif()
endfunction()
