# Runs at install time. Copies `onnxruntime`, and the shared libraries that it and `program` need, into `destination`.
# Those of the operating system stay where they are.

cmake_policy(VERSION 3.28...4.4)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" MODULES "${onnxruntime}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
# Each under the one name by which it is loaded, since a wheel cannot hold links.
foreach(library IN LISTS libraries ITEMS "${onnxruntime}.1")
  cmake_path(GET library FILENAME name)
  file(REAL_PATH "${library}" file)
  file(INSTALL "${file}" DESTINATION "${CMAKE_INSTALL_PREFIX}/${destination}" RENAME "${name}" USE_SOURCE_PERMISSIONS
       MESSAGE_NEVER)
endforeach()
