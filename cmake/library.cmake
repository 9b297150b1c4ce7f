# fakenpu_glob(RESULT PATTERN...): the files that match, relative to this folder, whose own path may hold brackets.
function(fakenpu_glob result)
  string(REGEX REPLACE "[][*?]" "[\\0]" folder "${CMAKE_CURRENT_SOURCE_DIR}")
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE patterns)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# fakenpu_embed(TARGET INCLUDE_FILE PATTERN...): writes the files that match as array elements {"stem", "text"}, for the
# target to include.
function(fakenpu_embed target include_file)
  fakenpu_glob(files ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(elements "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ "${file}" text)
    string(APPEND elements "{\"${name}\", R\"file(${text})file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${include_file} CONTENT "@elements@" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# fakenpu_library(NAME [USES target...] [PRIVATE target...] [TESTS_USE target...])
#
# Makes the library fakenpu_NAME from the .cpp files in this folder, and the test program NAME_test from its
# *_test.cpp files. A new file needs no edit here.
function(fakenpu_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;TESTS_USE")
  fakenpu_glob(sources "*.cpp")
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")

  add_library(fakenpu_${name} STATIC ${sources})
  fakenpu_reuse_precompiled(fakenpu_${name} fakenpu_precompiled)
  target_compile_features(fakenpu_${name} PUBLIC cxx_std_23)
  target_include_directories(fakenpu_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_link_libraries(fakenpu_${name} PUBLIC ${arg_USES} PRIVATE fakenpu_fmt ${arg_PRIVATE})
  fakenpu_tests(${name} fakenpu_${name} ${arg_PRIVATE} ${arg_TESTS_USE})
endfunction()

# fakenpu_plugin(NAME): the module libfakenpu_NAME.so, from the .cpp files in this folder and its exports.map.
#
# It needs nothing but the C library, so that it loads in a process from any environment. It stays mapped, because a
# runtime may unload it while one of its calls is under way, or before it has released every step.
function(fakenpu_plugin name)
  fakenpu_glob(sources "*.cpp")
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  set(target fakenpu_${name})
  add_library(${target} MODULE ${sources})
  fakenpu_reuse_precompiled(${target} fakenpu_precompiled)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${exports}")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed LINKER:-z,nodelete)
  if(NOT FAKENPU_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs LINKER:--gc-sections)
  endif()
endfunction()

# fakenpu_tests(NAME target...): the test program NAME_test, from the *_test.cpp files in this folder.
# Tests run in the root of the checkout, so they can name its files by relative paths.
function(fakenpu_tests name)
  fakenpu_glob(tests "*_test.cpp")
  if(NOT FAKENPU_BUILD_TESTS OR NOT tests)
    return()
  endif()
  add_executable(${name}_test ${tests})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  # Optimising test bodies triples their build time and saves nothing.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} fakenpu_fmt GTest::gmock GTest::gtest_main)
  fakenpu_reuse_precompiled(${name}_test precompiled_for_tests)
  gtest_discover_tests(${name}_test WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60)
endfunction()
