#pragma once

#include <optional>
#include <string>

#include "scenarios/format/scenario.h"
#include "sim/base/result.h"

// A model and its inputs in the layout of ONNX's test data.
namespace fakenpu {

// Writes the model and, in its folder, the inputs of the first run as input_0.pb, input_1.pb and so on.
Result<> write_test_case(const Scenario& scenario, const std::string& model_path);

// The reverse, for inputs beside the model or in its test_data_set_0. Returns their folder, or nothing if there are
// none; the scenario is then left as it is.
Result<std::optional<std::string>> read_test_inputs(const std::string& model_path, Scenario& scenario);

}  // namespace fakenpu
