#pragma once

#include <cstddef>
#include <cstdint>

// What fakenpu refuses to go past, each far above what real models need. docs/limits.md lists them for users.
namespace fakenpu::limits {

inline constexpr std::size_t model_file_bytes = (std::size_t{1} << 31) - 1;  // protobuf's own limit
inline constexpr std::size_t nodes = 4'000'000;
inline constexpr std::size_t inlined_bytes = std::size_t{1} << 30;
inline constexpr std::size_t subgraph_depth = 24;
inline constexpr std::size_t rank = 32;
inline constexpr std::size_t tensor_bytes = std::size_t{1} << 31;
inline constexpr std::int64_t loop_iterations = 100'000;

}  // namespace fakenpu::limits
