# What a wheel needs beyond the install tree, since it goes to other machines. pyproject.toml has the rest.

# RPATH, unlike RUNPATH, comes before LD_LIBRARY_PATH, on which a user may have another libonnx or libstdc++.
target_link_options(fakenpu PRIVATE LINKER:--disable-new-dtags)

find_package(Python REQUIRED COMPONENTS Interpreter)
install(CODE "set(python \"${Python_EXECUTABLE}\")
              set(strip \"${CMAKE_STRIP}\")
              set(source \"${PROJECT_SOURCE_DIR}\")
              set(onnxruntime \"${FAKENPU_ORT_LIBRARY}\")
              set(licenses \"${SKBUILD_METADATA_DIR}/licenses\")")
install(CODE [[
  set(private "${CMAKE_INSTALL_PREFIX}/lib/fakenpu")
  # No path of the build machine stays on a run path.
  file(RPATH_SET FILE "${CMAKE_INSTALL_PREFIX}/bin/fakenpu" NEW_RPATH "$ORIGIN/../lib/fakenpu")
  file(RPATH_REMOVE FILE "${CMAKE_INSTALL_PREFIX}/lib/libfakenpu_ort.so")
  file(RPATH_REMOVE FILE "${CMAKE_INSTALL_PREFIX}/lib/libfakenpu_tflite.so")
  if(EXISTS "${private}/libstdc++.so.6") # nine tenths of it are debug information
    execute_process(COMMAND "${strip}" --strip-debug "${private}/libstdc++.so.6" COMMAND_ERROR_IS_FATAL ANY)
  endif()
  execute_process(COMMAND "${python}" "${source}/packaging/licenses.py" "${onnxruntime}" "${private}" "${licenses}"
                  COMMAND_ERROR_IS_FATAL ANY)
]])
