#pragma once

#include <string>
#include <string_view>

#include "fuzz/known_faults/list.h"

namespace fakenpu {

// What an adapter says of itself.
struct Handshake {
  std::string name;  // with its version
  Traits traits;
  FaultList known_faults;
  bool wants_onnx = false;
};

// The first line that an adapter gets, with its line break.
std::string greeting();

Result<Handshake> read_handshake(std::string_view line);

}  // namespace fakenpu
