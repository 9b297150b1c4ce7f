find_package(Threads REQUIRED)
find_package(fmt 12 CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED)

# The plugins must not need libfmt.so, and its header-only mode costs each library 5 seconds. So fmt is compiled once, here.
add_library(fakenpu_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(fakenpu_fmt SYSTEM PUBLIC "$<BUILD_INTERFACE:${fmt_headers}>")

# Boost's header-only package has no CMake config.
find_path(FAKENPU_BOOST_INCLUDE_DIR boost/graph/graph_traits.hpp REQUIRED)
add_library(fakenpu_boost INTERFACE IMPORTED)
target_include_directories(fakenpu_boost INTERFACE "${FAKENPU_BOOST_INCLUDE_DIR}")

# ONNX Runtime is loaded at run time and never linked: only its headers, and the library to load by default.
find_path(FAKENPU_ORT_INCLUDE_DIR onnxruntime_c_api.h PATH_SUFFIXES onnxruntime/core/session onnxruntime REQUIRED)
find_library(FAKENPU_ORT_LIBRARY onnxruntime REQUIRED)
add_library(fakenpu_ort_headers INTERFACE IMPORTED)
target_include_directories(fakenpu_ort_headers INTERFACE "${FAKENPU_ORT_INCLUDE_DIR}")

if(FAKENPU_BUILD_TESTS)
  find_package(benchmark CONFIG REQUIRED)
  include(GoogleTest)
endif()
