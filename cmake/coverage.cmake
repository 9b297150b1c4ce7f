# For ci/coverage. Only the runtime is instrumented, so that all else comes from the compiler cache and runs at speed.
function(fakenpu_instrument)
  foreach(target IN ITEMS fakenpu_passes fakenpu_partition fakenpu_heuristics fakenpu_execute)
    target_compile_options(${target} PRIVATE --coverage -O0)
    target_link_options(${target} INTERFACE --coverage)
  endforeach()
endfunction()
cmake_language(DEFER CALL fakenpu_instrument)
