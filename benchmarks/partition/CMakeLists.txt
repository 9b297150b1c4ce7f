add_executable(partition_benchmark partition_benchmark.cpp)
target_link_libraries(partition_benchmark PRIVATE fakenpu_oracle fakenpu_external_heuristic fakenpu_partition
                                                  benchmark::benchmark)
