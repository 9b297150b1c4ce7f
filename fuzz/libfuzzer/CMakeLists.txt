# ci/libfuzzer turns FAKENPU_LIBFUZZER on, in a build of its own with clang. Other builds only compile the targets.
option(FAKENPU_LIBFUZZER "Link the libFuzzer targets" OFF)
if(NOT FAKENPU_BUILD_TESTS AND NOT FAKENPU_LIBFUZZER)
  return()
endif()

if(FAKENPU_LIBFUZZER)
  # The code whose branches should guide the search. Coverage of the judges would only distract it.
  foreach(guide generate passes partition heuristics execute driver ops fake yaml profile format onnx_read onnx_write)
    target_compile_options(fakenpu_${guide} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

foreach(name cases scenario profile bounds)
  if(FAKENPU_LIBFUZZER)
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${name}.cpp)
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
endforeach()
target_link_libraries(fuzz_cases PRIVATE fakenpu_generate fakenpu_properties fakenpu_onnx_read fakenpu_fmt)
target_link_libraries(fuzz_scenario PRIVATE fakenpu_format fakenpu_fmt)
target_link_libraries(fuzz_profile PRIVATE fakenpu_profile fakenpu_fmt)
target_link_libraries(fuzz_bounds PRIVATE fakenpu_passes fakenpu_fmt)

add_executable(bytes_to_scenario bytes_to_scenario.cpp)
target_link_libraries(bytes_to_scenario PRIVATE fakenpu_generate fakenpu_fmt)
