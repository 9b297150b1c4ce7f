cmake_minimum_required(VERSION 3.28)
project(my_heuristic LANGUAGES CXX)

if(NOT TARGET fakenpu::api)
  find_package(fakenpu CONFIG REQUIRED COMPONENTS api testing)
endif()
find_package(GTest CONFIG REQUIRED)

add_library(my_heuristic STATIC levels.cpp)
target_link_libraries(my_heuristic PUBLIC fakenpu::api)

add_executable(my_fakenpu main.cpp)
target_link_libraries(my_fakenpu PRIVATE my_heuristic)

add_executable(my_heuristic_test levels_test.cpp)
target_link_libraries(my_heuristic_test PRIVATE my_heuristic fakenpu::testing GTest::gtest_main)

enable_testing()
add_test(NAME my_heuristic_test COMMAND my_heuristic_test)
add_test(NAME my_fakenpu_fuzz COMMAND my_fakenpu fuzz --seed 1 --cases 500 --jobs 1)
add_test(NAME my_fakenpu_compare COMMAND my_fakenpu compare --seed 1 --cases 100 --heuristic levels)
