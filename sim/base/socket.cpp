#include "sim/base/socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

namespace fakenpu {
namespace {

void send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

bool receive_bytes(int socket, void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = read(socket, static_cast<char*>(bytes) + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

void send_message(int socket, std::string_view message) {
  const MessageSize size = message.size();
  send_bytes(socket, {reinterpret_cast<const char*>(&size), sizeof size});
  send_bytes(socket, message);
}

std::optional<std::string> receive_message(int socket) {
  MessageSize size = 0;
  if (!receive_bytes(socket, &size, sizeof size)) return std::nullopt;
  std::string message(size, '\0');
  if (!receive_bytes(socket, message.data(), size)) return std::nullopt;
  return message;
}

}  // namespace fakenpu
