# Runs at install time. Copies `onnxruntime`, and the shared libraries that it and `program` need, into `destination`.
# Those of the operating system stay where they are.

cmake_policy(VERSION 3.28...4.4)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" MODULES "${onnxruntime}" RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/")
file(INSTALL ${libraries} "${onnxruntime}.1" DESTINATION "${CMAKE_INSTALL_PREFIX}/${destination}" FOLLOW_SYMLINK_CHAIN
     USE_SOURCE_PERMISSIONS MESSAGE_NEVER)
