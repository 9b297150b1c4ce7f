# Compiler and linker settings. All are scoped to this directory, so none reaches a project that includes ours.

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# The files of a library instantiate the same templates, so it compiles several times faster as one. Relative paths in
# the joined files let clones share a compiler cache.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

# Without contraction a seed gives the same values on every processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-plt)

# GCC spends a tenth of its time collecting garbage, unless it may use 512 MB first.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=524288>")

if(FAKENPU_SANITIZE)
  add_compile_options(-fsanitize=${FAKENPU_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FAKENPU_SANITIZE})
endif()

if(PROJECT_IS_TOP_LEVEL)
  find_program(FAKENPU_CCACHE ccache)
  if(FAKENPU_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Relative paths let clones and the scratch copies of ci/mutants share one cache. Depend mode spares a miss
    # the extra run of the preprocessor.
    set(CMAKE_CXX_COMPILER_LAUNCHER
        "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
        CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros "${FAKENPU_CCACHE}")
  endif()
  find_program(FAKENPU_MOLD mold)
  if(FAKENPU_MOLD)
    add_link_options(-fuse-ld=mold)
    # Its dependency files do not escape spaces, so under such a path every build would link again.
    set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
  endif()
endif()
