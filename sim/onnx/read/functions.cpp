#include <onnx/defs/schema.h>
#include <onnx/inliner/inliner.h>

#include <algorithm>
#include <map>

#include "sim/base/fail.h"
#include "sim/base/limits.h"
#include "sim/onnx/read/protos.h"

namespace fakenpu {
namespace {

// libonnx's inliner recurses without limit, knows no default attributes, and passes over a function whose opset
// differs from the model's. This walk settles all three before it starts.
class CallPreparer {
 public:
  explicit CallPreparer(onnx::ModelProto& model) {
    for (const onnx::OperatorSetIdProto& imported : model.opset_import()) {
      opsets_.emplace(imported.domain(), imported.version());
    }
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      callees_[{function.domain(), function.name(), function.overload()}].function = &function;
      for (const onnx::OperatorSetIdProto& imported : function.opset_import()) {
        if (opsets_.emplace(imported.domain(), imported.version()).second) *model.add_opset_import() = imported;
      }
    }
  }

  // Once inlined.
  struct Extent {
    std::size_t nodes = 0;       // with the calls themselves
    std::size_t depth = 0;       // of calls
    double bytes = 0;            // that the copies take; a double, so that no product overflows
    std::size_t references = 0;  // attributes that become a copy of one of the caller's
  };

  Result<Extent> prepare(NodeProtos& list, std::size_t depth) {
    std::vector<onnx::NodeProto*> nodes;
    for_each_node(list, [&](onnx::NodeProto& node) { nodes.push_back(&node); });
    Extent extent{.nodes = nodes.size()};
    for (onnx::NodeProto* node : nodes) {
      extent.references += std::ranges::count_if(node->attribute(), &onnx::AttributeProto::has_ref_attr_name);
      const auto found = callees_.find({node->domain(), node->op_type(), node->overload()});
      if (found == callees_.end()) continue;
      FAKENPU_LET(inner, prepare_callee(found->second, depth + 1));
      for (const auto& fallback : found->second.function->attribute_proto()) add_if_absent(fallback, *node);
      extent.nodes += inner.nodes;
      extent.depth = std::max(extent.depth, inner.depth + 1);
      extent.bytes += inner.bytes + static_cast<double>(inner.references) * largest_attribute_bytes(*node);
      extent.references += inner.references;
      if (extent.nodes > limits::nodes) {
        return fail(Status::limit_exceeded, "its functions expand past the limit of {} nodes", limits::nodes);
      }
    }
    return extent;
  }

 private:
  static double largest_attribute_bytes(const onnx::NodeProto& node) {
    std::size_t largest = 0;
    for (const auto& attribute : node.attribute()) largest = std::max(largest, attribute.SpaceUsedLong());
    return static_cast<double>(largest);
  }

  struct Callee {
    onnx::FunctionProto* function = nullptr;
    bool entered = false;
    std::optional<Extent> extent;
  };

  Result<Extent> prepare_callee(Callee& callee, std::size_t depth) {
    if (depth + callee.extent.value_or(Extent{}).depth > limits::subgraph_depth) {
      return fail(Status::limit_exceeded, "function calls are nested past the subgraph depth limit of {}",
                  limits::subgraph_depth);
    }
    if (callee.extent) return *callee.extent;
    if (std::exchange(callee.entered, true)) {
      return fail(invalid, "function \"{}\" calls itself, which is a cycle", callee.function->name());
    }
    FAKENPU_TRY(adopt_model_opsets(*callee.function));
    FAKENPU_LET(extent, prepare(*callee.function->mutable_node(), depth));
    extent.bytes += static_cast<double>(callee.function->SpaceUsedLong());
    callee.extent = extent;
    return extent;
  }

  Result<> adopt_model_opsets(onnx::FunctionProto& function) const {
    Result<> result;
    for (onnx::OperatorSetIdProto& imported : *function.mutable_opset_import()) {
      const std::int64_t version = opsets_.at(imported.domain());
      const auto schema = [&](const onnx::NodeProto& node, std::int64_t at) {
        return onnx::OpSchemaRegistry::Schema(node.op_type(), static_cast<int>(at), node.domain());
      };
      for_each_node(*function.mutable_node(), [&](const onnx::NodeProto& node) {
        if (node.domain() != imported.domain() || schema(node, version) == schema(node, imported.version())) return;
        result = fail(invalid, "function \"{}\" takes {} from opset {}, but it differs in the model's opset {}",
                      function.name(), node.op_type(), imported.version(), version);
      });
      imported.set_version(version);
    }
    return result;
  }

  std::map<std::string, std::int64_t> opsets_;
  std::map<std::array<std::string, 3>, Callee> callees_;
};

}  // namespace

Result<> inline_functions(onnx::ModelProto& model) {
  if (model.functions().empty()) return {};
  FAKENPU_LET(extent, CallPreparer(model).prepare(*model.mutable_graph()->mutable_node(), 0));
  if (extent.bytes > limits::inlined_bytes) {
    return fail(Status::limit_exceeded, "its functions expand past the limit of {} bytes", limits::inlined_bytes);
  }
  onnx::inliner::InlineLocalFunctions(model);
  return {};
}

}  // namespace fakenpu
