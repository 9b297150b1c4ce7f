#pragma once

#include <string>

#include "sim/base/result.h"
#include "sim/graph/model.h"

namespace fakenpu {

// The ModelProto in `file`, with the edits that turned `original`, which was loaded from it, into `edited`. All else
// stays: names, metadata, functions, the storage of weights. `edited` keeps the ids of `original`, and may differ in
// the types of main inputs and values, in constants that went, and in nodes of the main graph that went or gave way to
// new ones. External data moves into the model if `destination` is in another folder.
Result<std::string> patched_model(const std::string& file, const Model& original, const Model& edited,
                                  const std::string& destination);

}  // namespace fakenpu
