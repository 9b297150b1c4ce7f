# Runs at install time. Copies the public headers of the tree at `source`, and the internal ones that they include.
# The copies name each other by full paths, so that a user's own cli/cli.h cannot take the place of ours.

cmake_policy(VERSION 3.28)
set(destination "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/include/fakenpu")

set(pending ${public_headers})
set(installed "")
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed "${header}")
  file(STRINGS "${source}/${header}" includes REGEX "^#include \"")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
  list(APPEND pending ${includes})

  file(READ "${source}/${header}" text)
  string(REPLACE "#include \"" "#include \"fakenpu/internal/" text "${text}")
  string(REGEX REPLACE "^internal/api/fakenpu/" "" copy "internal/${header}")
  file(CONFIGURE OUTPUT "${destination}/${copy}" CONTENT "@text@" @ONLY)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_PREFIX}/include/fakenpu/${copy}")
endwhile()
