# A provider that is not ours, for the tests of --ep-lib. It shares only the wrapper of the C API with the plugin.
add_library(faulty_provider MODULE faulty_provider.cpp "${PROJECT_SOURCE_DIR}/drivers_fake/onnxruntime/host.cpp")
target_compile_options(faulty_provider PRIVATE -O0)
target_link_libraries(faulty_provider PRIVATE fakenpu_onnx_runtime)

add_library(mislabelled_runtime MODULE mislabelled_runtime.cpp)
target_link_libraries(mislabelled_runtime PRIVATE fakenpu_ort_headers ${CMAKE_DL_LIBS})
set_target_properties(faulty_provider mislabelled_runtime
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

add_executable(export_script export_script.cpp)
target_link_libraries(export_script PRIVATE fakenpu_ort_target)
set_target_properties(export_script PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

fakenpu_tests(ort_target fakenpu_ort_target fakenpu_onnx_runtime fakenpu_properties fakenpu_onnx_read)
add_dependencies(ort_target_test faulty_provider)
target_compile_definitions(ort_target_test PRIVATE "FAULTY_PROVIDER=\"$<TARGET_FILE:faulty_provider>\"")

include(../../../../cmake/pytest.cmake)
fakenpu_pytest(ort/campaigns test_campaigns.py
               ENVIRONMENT "FAKENPU_PROGRAM=$<TARGET_FILE:fakenpu>" "FAULTY_PROVIDER=$<TARGET_FILE:faulty_provider>"
                           "MISLABELLED_RUNTIME=$<TARGET_FILE:mislabelled_runtime>")
fakenpu_pytest(ort/known_faults test_known_faults.py
               ENVIRONMENT "FAKENPU_PROGRAM=$<TARGET_FILE:fakenpu>" "FAULTY_PROVIDER=$<TARGET_FILE:faulty_provider>"
                           "FAKENPU_PLUGIN=$<TARGET_FILE:fakenpu_ort>")
