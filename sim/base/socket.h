#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Messages on a stream socket between two processes. Each is its size, and then its bytes.
namespace fakenpu {

using MessageSize = std::uint64_t;

// Does nothing if the other side has ended.
void send_message(int socket, std::string_view message);

// Waits. Nothing if the other side has ended.
std::optional<std::string> receive_message(int socket);

}  // namespace fakenpu
