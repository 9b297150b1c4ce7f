include_guard(GLOBAL)

# fakenpu_pytest(NAME PATH [ENVIRONMENT variable=value...])
#
# A ctest test that runs pytest on PATH, with the Python that ci/test provides; without that, it is skipped.
function(fakenpu_pytest name path)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" ENVIRONMENT)
  if(NOT FAKENPU_BUILD_TESTS)
    return()
  endif()
  set(script [=[
    [ -n "$FAKENPU_PYTHON_PREFIX" ] || exit 77
    exec "$FAKENPU_PYTHON_PREFIX/bin/python" -B -m pytest -q -p no:cacheprovider "$0"]=])
  add_test(NAME ${name} COMMAND sh -c "${script}" "${path}" WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS unsanitized ENVIRONMENT "${arg_ENVIRONMENT}")
endfunction()
