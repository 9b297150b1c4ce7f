#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <string>

namespace fakenpu {

// Which situations really occurred in one case: a bit for each of `mark_names`.
using Coverage = std::bitset<128>;

std::span<const std::string> mark_names();

}  // namespace fakenpu
