#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "sim/base/result.h"
#include "sim/graph/model.h"

namespace fakenpu {

// Ways to compute an operator from others: ONNX's own function bodies, and further ones in its text syntax.
// analysis/rewrite/rewrites.onnxtxt says how those are written.
class Expansions {
 public:
  static Result<Expansions> parse(std::string_view functions);

  // `call` is a model of one node, whose operands are its inputs. Each result has the same inputs and outputs, and
  // passes ONNX's schemas in its opset. ONNX's own body comes first.
  std::vector<Model> of(const Model& call) const;

  // Whether there is any for some node with this operator.
  bool cover(const Node& node, int opset) const;

 private:
  struct Functions;
  std::shared_ptr<const Functions> functions_;
};

}  // namespace fakenpu
