# Runs at install time. Copies the public headers of the tree at `source`, and the internal ones that they include.

cmake_policy(VERSION 3.28)
file(GLOB pending "${source}/api/fakenpu/*.h")
file(INSTALL ${pending} DESTINATION "${CMAKE_INSTALL_PREFIX}/include/fakenpu")

set(installed "")
while(pending)
  list(POP_FRONT pending header)
  file(STRINGS "${header}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(included IN LISTS includes)
    if(NOT included IN_LIST installed AND NOT included MATCHES "^fakenpu/")
      list(APPEND installed "${included}")
      list(APPEND pending "${source}/${included}")
      cmake_path(GET included PARENT_PATH folder)
      file(INSTALL "${source}/${included}" DESTINATION "${CMAKE_INSTALL_PREFIX}/include/fakenpu/internal/${folder}"
           MESSAGE_NEVER)
    endif()
  endforeach()
endwhile()
