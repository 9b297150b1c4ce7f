fakenpu_library(ort_target USES fakenpu_targets
                PRIVATE fakenpu_ort_records fakenpu_onnx_runtime fakenpu_onnx_write fakenpu_yaml)
target_compile_options(fakenpu_ort_target PRIVATE ${FAKENPU_WARM_CODE})
add_dependencies(fakenpu_ort_target fakenpu_ort)

# The list of known faults and their scenarios, as the elements of an array in known_faults.cpp.
file(GLOB files CONFIGURE_DEPENDS known_faults.yaml "known_faults/*.yaml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(elements "")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  file(READ "${file}" text)
  string(APPEND elements "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT known_faults.inc CONTENT "@elements@" @ONLY)
target_include_directories(fakenpu_ort_target PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(FAKENPU_BUILD_TESTS)
  add_subdirectory(tests)
endif()
