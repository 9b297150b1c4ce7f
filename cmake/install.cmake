# What other projects get: the same names from add_subdirectory as from an installed package. See docs/install.md.

include("${CMAKE_CURRENT_LIST_DIR}/add_scenarios.cmake")
add_executable(fakenpu::fakenpu ALIAS fakenpu)
add_library(fakenpu::ort ALIAS fakenpu_ort)
add_library(fakenpu::tflite ALIAS fakenpu_tflite)
# A user's program is not beside the plugin, so it finds it by its run path.
target_link_options(fakenpu_api INTERFACE "LINKER:-rpath,$<TARGET_FILE_DIR:fakenpu::ort>")

option(FAKENPU_INSTALL "Give fakenpu install rules" ${PROJECT_IS_TOP_LEVEL})
option(FAKENPU_INSTALL_DEPENDENCIES "Install private copies of the shared libraries that the program loads" ON)
if(NOT FAKENPU_INSTALL)
  return()
endif()

# The layout is fixed, since the program finds the plugin and its libraries relative to itself.
set(private_folder lib/fakenpu)
set(package_folder lib/cmake/fakenpu)

# Sets `result` to the target and every library of ours that it links.
function(fakenpu_linked_libraries result target)
  set(found "")
  set(pending ${target})
  while(pending)
    list(POP_FRONT pending next)
    if(next IN_LIST found OR NOT TARGET ${next} OR next MATCHES "^fakenpu_(boost|ort_headers)$")
      continue()
    endif()
    list(APPEND found ${next})
    get_target_property(links ${next} INTERFACE_LINK_LIBRARIES)
    string(REGEX MATCHALL "fakenpu_[a-z_]+" ours "${links}")
    list(APPEND pending ${ours})
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Installs libraries as the export set fakenpu-COMPONENT. Only fakenpu::COMPONENT is meant for users.
function(fakenpu_install_component component main)
  set(internal ${ARGN})
  list(REMOVE_ITEM internal ${main})
  foreach(library IN LISTS internal)
    string(REPLACE "fakenpu_" "internal_" name ${library})
    # No installed header includes these header-only libraries, so users need not have them.
    get_property(links TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(TRANSFORM links REPLACE ".*(fakenpu_boost|fakenpu_ort_headers|CLI11|nlohmann_json).*" "$<BUILD_INTERFACE:\\0>")
    set_target_properties(${library} PROPERTIES EXPORT_NAME ${name} INTERFACE_LINK_LIBRARIES "${links}")
  endforeach()
  # Optional, because ./fakenpu builds only what the program needs.
  install(TARGETS ${internal} EXPORT fakenpu-${component} ARCHIVE DESTINATION ${private_folder} OPTIONAL)
  install(TARGETS ${main} EXPORT fakenpu-${component} INCLUDES DESTINATION include)
  install(EXPORT fakenpu-${component} NAMESPACE fakenpu:: DESTINATION ${package_folder})
endfunction()

# The program, the plugins and the data.
set_target_properties(fakenpu PROPERTIES INSTALL_RPATH "$ORIGIN/../${private_folder};$ORIGIN/../lib")
# One run path serves both trees. To change it on installing, CMake would pad the first with entries that mean
# "the current folder".
set_target_properties(fakenpu fakenpu_ort fakenpu_tflite PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(fakenpu_ort PROPERTIES EXPORT_NAME ort)
set_target_properties(fakenpu_tflite PROPERTIES EXPORT_NAME tflite)
install(TARGETS fakenpu fakenpu_ort fakenpu_tflite EXPORT fakenpu-program RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(DIRECTORY drivers_fake/profiles DESTINATION share/fakenpu)
install(DIRECTORY python/fakenpu DESTINATION share/fakenpu/python PATTERN __pycache__ EXCLUDE)
install(DIRECTORY schemas DESTINATION share/fakenpu FILES_MATCHING PATTERN "*.json" PATTERN __pycache__ EXCLUDE)

if(FAKENPU_INSTALL_DEPENDENCIES)
  install(CODE "set(program \"$<TARGET_FILE:fakenpu>\")
                set(onnxruntime \"${FAKENPU_ORT_LIBRARY}\")
                set(CMAKE_OBJDUMP \"${CMAKE_OBJDUMP}\")
                set(destination \"${private_folder}\")")
  install(SCRIPT cmake/package/install_dependencies.cmake)
endif()

# A wheel has no C++ API and no CMake package.
if(SKBUILD)
  include("${CMAKE_CURRENT_LIST_DIR}/wheel.cmake")
  return()
endif()

# The C++ API.
fakenpu_linked_libraries(api_libraries fakenpu_api)
fakenpu_linked_libraries(testing_libraries fakenpu_api_testing)
list(REMOVE_ITEM testing_libraries ${api_libraries})
fakenpu_install_component(api fakenpu_api ${api_libraries})
fakenpu_install_component(testing fakenpu_api_testing ${testing_libraries})
fakenpu_glob(public_headers "api/fakenpu/*.h")
install(CODE "set(source \"${PROJECT_SOURCE_DIR}\")
              set(public_headers ${public_headers})")
install(SCRIPT cmake/package/install_headers.cmake)

# The CMake package.
install(EXPORT fakenpu-program NAMESPACE fakenpu:: DESTINATION ${package_folder})
include(CMakePackageConfigHelpers)
set(dependency_prefixes ${yaml-cpp_DIR} ${Protobuf_DIR} ${ONNX_DIR} ${GTest_DIR} ${rapidcheck_DIR})
list(TRANSFORM dependency_prefixes REPLACE "^(.*)/(lib|lib64|share)/.*$" "\\1")
list(REMOVE_DUPLICATES dependency_prefixes)
configure_file(cmake/package/fakenpu-config.cmake.in package/fakenpu-config.cmake @ONLY)
write_basic_package_version_file(package/fakenpu-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES "${PROJECT_BINARY_DIR}/package/fakenpu-config.cmake"
              "${PROJECT_BINARY_DIR}/package/fakenpu-config-version.cmake" cmake/add_scenarios.cmake
        DESTINATION ${package_folder})
