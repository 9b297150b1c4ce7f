add_subdirectory(format)
add_subdirectory(outputs)

if(FAKENPU_BUILD_TESTS)
  include(../cmake/add_scenarios.cmake)
  fakenpu_add_scenarios(. LABELS scenario)
endif()
