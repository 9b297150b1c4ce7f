# Parsing the standard library is over half of the time that most of our files take to compile, so it is done once for
# the libraries and once for the tests. GCC quietly does without where a file's flags differ too much; Clang would fail.

set(CMAKE_PCH_WARN_INVALID OFF)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

# fakenpu_reuse_precompiled(TARGET SOURCE): CMake warns of a source whose headers are turned off.
function(fakenpu_reuse_precompiled target source)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} REUSE_FROM ${source})
  endif()
endfunction()

set(common_headers <algorithm> <array> <atomic> <bitset> <cmath> <expected> <functional> <map> <memory> <mutex> <numeric>
                   <optional> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
set(empty_source "${PROJECT_BINARY_DIR}/empty.cpp")
file(CONFIGURE OUTPUT "${empty_source}" CONTENT "")

add_library(fakenpu_precompiled OBJECT "${empty_source}")
target_link_libraries(fakenpu_precompiled PRIVATE fakenpu_fmt)
target_precompile_headers(fakenpu_precompiled PRIVATE ${common_headers})

if(FAKENPU_BUILD_TESTS)
  add_executable(precompiled_for_tests "${empty_source}")
  set_target_properties(precompiled_for_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_compile_options(precompiled_for_tests PRIVATE -O0)
  target_link_libraries(precompiled_for_tests PRIVATE fakenpu_fmt GTest::gmock GTest::gtest_main)
  target_precompile_headers(precompiled_for_tests PRIVATE ${common_headers} <gmock/gmock.h> <gtest/gtest.h>)
endif()
