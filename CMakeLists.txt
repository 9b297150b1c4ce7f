cmake_minimum_required(VERSION 3.28)
project(fakenpu VERSION 0.1.0 DESCRIPTION "Tests NPU offload without an NPU" LANGUAGES CXX)

option(FAKENPU_BUILD_TESTS "Build fakenpu's own tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(FAKENPU_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/precompiled.cmake)
include(cmake/library.cmake)
include(cmake/pytest.cmake)

if(FAKENPU_BUILD_TESTS)
  enable_testing()
endif()

# Lowest room first: each may use only those before it.
add_subdirectory(sim)
add_subdirectory(support)
add_subdirectory(drivers_fake)
add_subdirectory(scenarios)
add_subdirectory(fuzz)
add_subdirectory(analysis)
add_subdirectory(cli)
add_subdirectory(api)

if(FAKENPU_BUILD_TESTS)
  add_subdirectory(tests/models)
  add_subdirectory(tests/cli)
  add_subdirectory(tests/docs)
  add_subdirectory(tests/install)
  add_subdirectory(examples)
  if(NOT FAKENPU_SANITIZE)
    add_subdirectory(benchmarks/fuzz)
    add_subdirectory(benchmarks/partition)
  endif()
endif()

include(cmake/install.cmake)
