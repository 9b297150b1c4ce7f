#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "drivers_fake/profile/profile.h"
#include "sim/ops/operators.h"
#include "sim/passes/program.h"

namespace fakenpu::rewrite {

// Nodes that compute what one node does. See `Editor::replace`.
struct Piece {
  Model model;
  std::vector<std::string> ops;  // of each node that runs, in order; none if the result is a constant
};

// Rewrites single nodes into operators that a device takes, by ONNX's function bodies and by rewrites.onnxtxt.
class Rewriter {
 public:
  explicit Rewriter(const Operators& operators) : operators_(operators) {}

  // The piece with the fewest nodes, or null if there is none. It lives as long as this object.
  const Piece* rewrite(const Program& program, NodeId node, const Profile& device) {
    return rewrite(program, node, device, depth_max);
  }

 private:
  static constexpr int depth_max = 2;  // of rewrites inside rewrites

  const Piece* rewrite(const Program& program, NodeId node, const Profile& device, int depth);
  std::optional<Piece> fit(const Model& body, const Program& folded, const Profile& device, int depth);

  const Operators& operators_;
  std::map<std::string, std::optional<Piece>> pieces_;  // by all that a piece depends on
};

// ONNX's own function body for the node, if it has one.
std::optional<Model> function_body(const Program& program, NodeId node);

}  // namespace fakenpu::rewrite
