#include "fuzz/test_command/test_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/onnx/read/reader.h"
#include "sim/onnx/write/writer.h"

namespace fakenpu {
namespace {

namespace fs = std::filesystem;

std::string input_path(const fs::path& folder, std::size_t position) {
  return folder / fmt::format("input_{}.pb", position);
}

// The order of ONNX's test data: inputs without a default first.
std::vector<const Value*> numbered_inputs(const Model& model) {
  std::vector<const Value*> inputs;
  for (const bool has_default : {false, true}) {
    for (const ValueId id : model.main().inputs) {
      if (static_cast<bool>(model.values[id].initializer) == has_default) inputs.push_back(&model.values[id]);
    }
  }
  return inputs;
}

}  // namespace

Result<> write_test_case(const Scenario& scenario, const std::string& model_path) {
  FAKENPU_TRY(write_file(model_path, to_onnx_bytes(scenario.model)));
  const fs::path folder = fs::path(model_path).parent_path();
  const std::vector<Input>& inputs = scenario.runs.front().inputs;
  std::size_t count = 0;
  for (const Value* declared : numbered_inputs(scenario.model)) {
    const auto input = std::ranges::find(inputs, declared->name, &Input::name);
    if (input == inputs.end()) continue;
    FAKENPU_TRY(write_file(input_path(folder, count++), to_onnx_bytes(input->tensor, input->name)));
  }
  return {};
}

Result<std::optional<std::string>> read_test_inputs(const std::string& model_path, Scenario& scenario) {
  const fs::path beside = fs::absolute(model_path).parent_path();
  for (const fs::path& folder : {beside, beside / "test_data_set_0"}) {
    Run run;
    for (const Value* declared : numbered_inputs(scenario.model)) {
      const std::string path = input_path(folder, run.inputs.size());
      if (!fs::exists(path) && (run.inputs.empty() || declared->initializer)) break;
      FAKENPU_LET(tensor, load_tensor(path));
      run.inputs.push_back({declared->name, std::move(tensor)});
    }
    if (run.inputs.empty()) continue;
    scenario.runs = {std::move(run)};
    return folder.string();
  }
  return std::nullopt;
}

}  // namespace fakenpu
