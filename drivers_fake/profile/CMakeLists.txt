fakenpu_library(profile USES fakenpu_driver fakenpu_ops fakenpu_yaml TESTS_USE fakenpu_passes fakenpu_onnx_read)
set_source_files_properties(read.cpp write.cpp load.cpp PROPERTIES COMPILE_OPTIONS "${FAKENPU_WARM_CODE}")

# The bundled profiles, as the elements of an array in load.cpp.
file(GLOB profiles CONFIGURE_DEPENDS "../profiles/*.yaml")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(elements "")
foreach(profile IN LISTS profiles)
  cmake_path(GET profile STEM name)
  file(READ "${profile}" text)
  string(APPEND elements "{\"${name}\", R\"profile(${text})profile\"},\n")
endforeach()
file(CONFIGURE OUTPUT bundled_profiles.inc CONTENT "@elements@" @ONLY)
target_include_directories(fakenpu_profile PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

fakenpu_pytest(profile/attribute_defaults test_attributes.py)
