#pragma once

#include <string>

#include "fuzz/targets/ort/ort_target.h"

namespace fakenpu {

// Writes STEM.onnx and STEM.py, a script that shows the finding with nothing but numpy, onnxruntime and the provider.
// It exits with 0 once the fault is gone. Inputs too large for its text go into files beside it. If no script can
// show the finding, it writes nothing and the error says why.
Result<> export_reproducer(const Scenario& scenario, const Finding& finding, const TargetOptions& options,
                           const std::string& stem);

}  // namespace fakenpu
