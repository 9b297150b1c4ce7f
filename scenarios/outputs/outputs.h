#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "scenarios/format/scenario.h"
#include "sim/base/result.h"

// Writes what commands produce without losing a file. Where the user names the file, it may replace only an earlier
// output of its kind. Where we name it, it replaces nothing.
namespace fakenpu {

enum class OutputKind : std::uint8_t { junit, html, dot, folded_model, fixed_model, saved_scenario };

struct NamedOutput {
  OutputKind kind;
  std::string flag;  // for errors
  std::string path;
};

// An error if an output would replace another, an input, a file that an input names, or a file of another kind.
// Strings among `inputs` that name no file are passed over.
Result<> check_outputs(std::span<const NamedOutput> outputs, std::span<const std::string> inputs);

// These three end the file with a checksum, by which `check_outputs` knows it as ours and unedited.
// A model is written as text if the path ends in "txt".
Result<> write_folded_model(const Model& model, const std::string& path);
// `edited` was made from the model in `source`, which keeps all that the edits leave alone. See `patched_model`.
Result<> write_fixed_model(const Model& original, const Model& edited, const std::string& source,
                           const std::string& path);
// `source` is the model or scenario that it was made from. A model that has a file of its own stays there.
Result<> write_saved_scenario(const Scenario& scenario, const std::string& source, const std::string& path);

// Writes the files of one result, all in the folder of `stem`: a path without an extension.
using WriteResult = std::function<Result<>(const std::string& stem)>;

// Saves a result as FOLDER/NAME.*, or as NAME-2.*, NAME-3.* and so on while a file of that name holds something else.
// Returns the stem that it took. Processes may share the folder. `write` is called on a scratch folder, once a try.
Result<std::string> save_result(const std::string& folder, const std::string& name, const WriteResult& write);

// Likewise for a model and its input_N.pb, which belong to every model in their folder. They go into the folder of
// `stem` if that holds no other model or input, and else into the folder STEM/, STEM-2/ and so on.
Result<std::string> save_test_data(const std::string& stem, const WriteResult& write);

}  // namespace fakenpu
