#include "sim/ops/operators.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "sim/ops/builtin.h"
#include "sim/ops/elements.h"
#include "sim/ops/small.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

using ops::Builtin;

// The first and last letters of a name. With its length, they are all of a name that has at most 8.
std::uint64_t ends_of(std::string_view name) {
  std::array<char, 8> letters{};
  if (name.size() >= 4) {
    std::memcpy(letters.data(), name.data(), 4);
    std::memcpy(letters.data() + 4, name.end() - 4, 4);
  } else if (!name.empty()) {
    letters = {name.front(), name[name.size() / 2], name.back()};
  }
  return std::bit_cast<std::uint64_t>(letters);
}

// An open hash table, since every node of every fuzz case is looked up several times.
class Registry {
 public:
  Registry() {
    for (const auto table :
         {ops::attention_operators(), ops::binary_operators(), ops::conversion_operators(), ops::matmul_operators(),
          ops::reduce_operators(), ops::resample_operators(), ops::slice_operators(), ops::ssd_operators(),
          ops::window_operators(), ops::movement_operators(), ops::reshape_operators(), ops::source_operators(),
          ops::unary_operators(), ops::activation_operators(), ops::layer_operators(), ops::quantisation_operators()}) {
      for (const Builtin& builtin : table) slots_[place(builtin.op, builtin.domain)] = {ends_of(builtin.op), &builtin};
    }
  }

  const Builtin* find(const Node& node) const { return slots_[place(node.op, node.domain)].builtin; }

 private:
  struct Slot {
    std::uint64_t ends = 0;
    const Builtin* builtin = nullptr;
  };

  // Where the operator is, or else the free slot where it would be.
  std::size_t place(std::string_view op, std::string_view domain) const {
    const std::uint64_t ends = ends_of(op);
    for (std::size_t at = (ends * 0x9e3779b97f4a7c15 >> 32) % slots_.size();; at = (at + 1) % slots_.size()) {
      const Builtin* builtin = slots_[at].builtin;
      if (builtin == nullptr) return at;
      if (slots_[at].ends != ends || builtin->op.size() != op.size() || builtin->domain != domain) continue;
      if (op.size() <= 8 || builtin->op == op) return at;
    }
  }

  std::array<Slot, 1024> slots_{};
};

const Builtin* find_builtin(const Node& node) {
  static const Registry registry;
  return registry.find(node);
}

std::size_t rank_of(const Facts& facts) { return facts.dims ? facts.dims->size() : 0; }
std::size_t rank_of(const Tensor& tensor) { return tensor.rank(); }

std::unexpected<Error> past_rank_limit(std::size_t rank) {
  return fail(Status::limit_exceeded, "rank {} is past the rank limit of {}", rank, limits::rank);
}

template <class Call>
Result<> check_operands(const Call& call, const Builtin& builtin) {
  const ops::Arity& arity = builtin.arity;
  if (call.inputs.size() > arity.inputs_max) {
    return ops::invalid("{} takes at most {} operands, not {}", builtin.op, arity.inputs_max, call.inputs.size());
  }
  if (call.outputs.empty() || call.outputs.size() > arity.outputs_max) {
    return ops::invalid("{} cannot have {} outputs", builtin.op, call.outputs.size());
  }
  for (std::size_t i = 0; i < std::max<std::size_t>(call.inputs.size(), arity.inputs_min); ++i) {
    if (const auto* input = ops::operand(call, i); input == nullptr) {
      if (i < arity.inputs_min || arity.inputs_max == ops::many) {
        return ops::invalid("{} needs operand {}", builtin.op, i);
      }
    } else if (rank_of(*input) > limits::rank) {
      return past_rank_limit(rank_of(*input));
    }
  }
  return {};
}

Result<> apply_rule(const InferCall& call, const Builtin& builtin) {
  FAKENPU_TRY(check_operands(call, builtin));
  FAKENPU_TRY(builtin.rule(call));
  if (rank_of(call.outputs[0]) > limits::rank) return past_rank_limit(rank_of(call.outputs[0]));
  if (builtin.moved_operands > 0) ops::move_elements(call, builtin);
  return {};
}

// Many rules describe the first output alone.
Result<> infer_other_outputs(const InferCall& call, const Operators& foreign) {
  const auto is_left = [&](std::size_t i) {
    return call.node.outputs[i] && call.outputs[i].dtype == DType::undefined && !call.outputs[i].dims;
  };
  std::vector<Facts> theirs;
  for (std::size_t i = 1; i < call.outputs.size(); ++i) {
    if (!is_left(i)) continue;
    if (theirs.empty()) {
      theirs.resize(call.outputs.size());
      FAKENPU_TRY(foreign.infer({call.model, call.node, call.inputs, theirs, call.symbols}));
    }
    call.outputs[i] = std::move(theirs[i]);
  }
  return {};
}

bool reads_container(const InferCall& call) {
  return std::ranges::any_of(call.inputs, [](const Facts* in) { return in != nullptr && is_container(in->dtype); });
}

// Built-in kernels would move the digests of strings, and lose the strings.
bool reads_host_only(const ComputeCall& call) {
  return std::ranges::any_of(call.inputs,
                             [](const Tensor* in) { return in != nullptr && is_host_only(in->dtype()); }) &&
         !reads_only_shapes(call.node);
}

Tensor with_type(const Tensor& tensor, DType dtype) {
  Tensor result(dtype, tensor.shape());
  for (std::size_t i = 0; i < tensor.size(); ++i) result.set_number(i, tensor.number(i));
  return result;
}

// CPUs compute half types in float32, and round the result. Foreign kernels do so faster, but lack bfloat16.
bool is_computed_in_float32(const ComputeCall& call) {
  const DType dtype = call.inputs.empty() ? DType::undefined : call.inputs[0]->dtype();
  return dtype == DType::bfloat16 || (dtype == DType::float16 && ops::is_small(call));
}

Result<> compute_in_float32(const ComputeCall& call, const Operators& operators) {
  const DType half = call.inputs[0]->dtype();
  std::vector<Tensor> widened(call.inputs.size());
  SmallVector<const Tensor*, 4> inputs(call.inputs.begin(), call.inputs.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->dtype() == half)
      inputs[i] = &(widened[i] = with_type(*inputs[i], DType::float32));
  }
  const std::size_t bytes_max = std::min(call.tensor_bytes_max, SIZE_MAX / 2) * 2;
  FAKENPU_TRY(operators.compute({call.model, call.node, inputs, call.outputs, bytes_max}));
  const Tensor result = std::exchange(call.outputs[0], {});
  if (!result) return {};
  return ops::share(call, result.dtype() == DType::float32 ? with_type(result, half) : result, result.shape());
}

}  // namespace

Result<> BuiltinOperators::infer(const InferCall& call) const {
  if (const Builtin* builtin = find_builtin(call.node); builtin != nullptr && !reads_container(call)) {
    Result<> result = apply_rule(call, *builtin);
    if (result) return foreign_ != nullptr && call.outputs.size() > 1 ? infer_other_outputs(call, *foreign_) : result;
    if (result.error().status == Status::invalid_input) result.error().status = Status::invalid_model;
    if (result.error().status != Status::unsupported) return result;
    std::ranges::fill(call.outputs, Facts());
  }
  return foreign_ != nullptr ? foreign_->infer(call) : Result<>();
}

Result<> BuiltinOperators::compute(const ComputeCall& call) const {
  if (const Builtin* builtin = find_builtin(call.node);
      builtin != nullptr && builtin->kernel != nullptr && !reads_host_only(call)) {
    FAKENPU_TRY(check_operands(call, *builtin));
    Result<> result = builtin->kernel(call);
    if (result || result.error().status != Status::unsupported) return result;
    std::ranges::fill(call.outputs, Tensor());
    if (is_computed_in_float32(call)) return compute_in_float32(call, *this);
  }
  if (foreign_ != nullptr) return foreign_->compute(call);
  return fail(Status::unsupported, "no built-in kernel covers this {}", qualified_op(call.node));
}

}  // namespace fakenpu
