#pragma once

#include <functional>
#include <optional>

namespace fakenpu {

// Gives its wait status, once it has ended.
int wait_for_child(int child);

// Does `work` in a forked copy of this process, and gives the copy's wait status: 0 if `work` returned. Nothing, with
// `errno` set, if no copy could be made.
std::optional<int> try_in_child(const std::function<void()>& work);

}  // namespace fakenpu
