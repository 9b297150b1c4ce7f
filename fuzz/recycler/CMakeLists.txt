add_library(fakenpu_recycler OBJECT recycler.cpp)
set_target_properties(fakenpu_recycler PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(fakenpu_recycler PRIVATE -fPIE)

# fakenpu_tune_fuzz_loop(PROGRAM): links a program that runs campaigns for speed.
function(fakenpu_tune_fuzz_loop program)
  # Of the copies of an inline function the linker keeps the first, which must not be one from cold code.
  get_target_property(links ${program} LINK_LIBRARIES)
  set_property(TARGET ${program} PROPERTY LINK_LIBRARIES fakenpu_properties fakenpu_generate fakenpu_targets
               fakenpu_fake fakenpu_execute fakenpu_partition fakenpu_heuristics fakenpu_passes fakenpu_ops ${links})
  # A sanitizer must see each block being freed.
  if(NOT FAKENPU_SANITIZE)
    target_link_libraries(${program} PRIVATE fakenpu_recycler)
    target_link_options(${program} PRIVATE "LINKER:--wrap=_Znwm,--wrap=_ZdlPvm")
  endif()
endfunction()
