#include "sim/ops/result_cache.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

// Each distinct run of bytes once, for as long as somebody holds it.
class ContentStore {
 public:
  struct Content : std::enable_shared_from_this<Content> {
    Tensor tensor;
  };
  using Held = std::shared_ptr<const Content>;
  enum class Keep : std::uint8_t { copy, share };

  std::size_t bytes() const { return bytes_; }

  Held hold(const Tensor& tensor, Keep keep) {
    if (const auto known = by_address_.find(address_of(tensor)); known != by_address_.end())
      return known->second->shared_from_this();
    const std::size_t sample = sample_of(tensor);
    for (auto [alike, end] = by_sample_.equal_range(sample); alike != end; ++alike) {
      if (have_same_bytes(alike->second->tensor, tensor)) return alike->second->shared_from_this();
    }
    return add(keep == Keep::copy ? tensor.clone() : tensor, sample);
  }

  // Always under its own address, even if another has the same bytes.
  Held hold_weights(const Tensor& tensor) {
    return by_address_.contains(address_of(tensor)) ? hold(tensor, Keep::share) : add(tensor, sample_of(tensor));
  }

 private:
  using Address = std::tuple<const std::byte*, std::size_t, DType>;

  static Address address_of(const Tensor& tensor) { return {tensor.bytes().data(), tensor.size(), tensor.dtype()}; }

  static bool have_same_bytes(const Tensor& a, const Tensor& b) {
    return a.size() == b.size() && a.reshaped(b.shape()) == b;
  }

  // It only narrows the search, so a few places are enough.
  static std::size_t sample_of(const Tensor& tensor) {
    constexpr std::size_t places = 32;
    const std::string_view all(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
    std::size_t sample = all.size();
    for (std::size_t at = 0; at < all.size(); at += std::max<std::size_t>(all.size() / places, 64))
      sample = sample * 31 + std::hash<std::string_view>()(all.substr(at, 64));
    return sample;
  }

  Held add(Tensor tensor, std::size_t sample) {
    const auto forget = [this, sample](const Content* content) {
      bytes_ -= content->tensor.bytes().size();
      by_address_.erase(address_of(content->tensor));
      const auto [first, end] = by_sample_.equal_range(sample);
      by_sample_.erase(std::find_if(first, end, [&](const auto& entry) { return entry.second == content; }));
      delete content;
    };
    const std::shared_ptr<Content> content(new Content(), forget);
    content->tensor = std::move(tensor);
    bytes_ += content->tensor.bytes().size();
    by_address_.emplace(address_of(content->tensor), content.get());
    by_sample_.emplace(sample, content.get());
    return content;
  }

  std::map<Address, const Content*> by_address_;
  std::unordered_multimap<std::size_t, const Content*> by_sample_;
  std::size_t bytes_ = 0;
};

// Everything that decides the results of a call.
class CallKey {
 public:
  explicit CallKey(const ComputeCall& call) {
    const Node& node = call.node;
    add(node.op, node.domain, call.model.opset(node.domain), node.outputs.size(), node.attributes.size());
    for (const ValueId output : node.outputs) add(static_cast<bool>(output));
    for (const Attribute& attribute : node.attributes) {
      add(attribute.name, attribute.data.index());
      std::visit([this](const auto& data) { add(data); }, attribute.data);
    }
  }

  void add_operand(const Tensor& operand, const void* content) { add(operand.dtype(), operand.shape(), content); }
  const std::string& bytes() const { return bytes_; }

 private:
  template <class... Parts>
  void add(const Parts&... parts) {
    (append(parts), ...);
  }

  template <class Part>
  void append(const Part& part) {
    if constexpr (std::is_same_v<Part, Tensor>) {
      add(part.dtype(), part.shape(), part.bytes());
    } else if constexpr (std::ranges::range<Part>) {
      append(part.size());
      for (const auto& item : part) append(item);
    } else {
      bytes_.append(reinterpret_cast<const char*>(&part), sizeof part);
    }
  }

  std::string bytes_;
};

class ResultCache final : public Operators {
 public:
  ResultCache(const Operators& kernels, const Model& model, std::size_t bytes_max)
      : kernels_(kernels), bytes_max_(bytes_max) {
    const auto hold = [&](const Tensor& tensor) {
      if (tensor.size() > 0) weights_.push_back(store_.hold_weights(tensor));
    };
    for (const Value& value : model.values) hold(value.initializer);
    for (const Node& node : model.nodes) {
      if (const auto* constant = node.attribute<Tensor>("value")) hold(*constant);
    }
    weight_bytes_ = store_.bytes();
  }

  Result<> infer(const InferCall& call) const override { return kernels_.infer(call); }

  Result<> compute(const ComputeCall& call) const override {
    if (!is_worth_keeping(call)) return kernels_.compute(call);
    const std::scoped_lock lock(mutex_);  // also while computing, so that two threads do not both compute a node
    Entry entry;
    CallKey key(call);
    for (const Tensor* input : call.inputs) {
      entry.held.push_back(input != nullptr ? store_.hold(*input, ContentStore::Keep::copy) : nullptr);
      key.add_operand(input != nullptr ? *input : Tensor(), entry.held.back().get());
    }
    if (const auto known = by_key_.find(key.bytes()); known != by_key_.end()) {
      const std::vector<Tensor>& outputs = known->second->outputs;
      const auto fits = [&](const Tensor& output) { return output.bytes().size() <= call.tensor_bytes_max; };
      if (!std::ranges::all_of(outputs, fits)) return kernels_.compute(call);  // which words the refusal
      entries_.splice(entries_.begin(), entries_, known->second);
      std::ranges::copy(outputs, call.outputs.begin());
      return {};
    }
    FAKENPU_TRY(compute_on_held_operands(call, entry));
    entry.key = key.bytes();
    keep(std::move(entry));
    return {};
  }

 private:
  struct Entry {
    std::string key;  // it has the addresses of the operands in `held`
    std::vector<ContentStore::Held> held;
    std::vector<Tensor> outputs;

    std::size_t own_bytes() const { return key.size() + 256 * (1 + held.size()); }
  };

  static bool is_worth_keeping(const ComputeCall& call) {
    constexpr std::size_t operand_bytes_min = 4096;  // less is computed about as fast as it is looked up
    std::size_t bytes = 0;
    for (const Tensor* input : call.inputs) {
      if (input == nullptr) continue;
      if (is_host_only(input->dtype())) return false;
      bytes += input->bytes().size();
    }
    const auto is_body = [](const Attribute& attribute) { return std::holds_alternative<GraphId>(attribute.data); };
    return bytes >= operand_bytes_min && !reads_only_shapes(call.node) && !is_random(call.node) &&
           std::ranges::none_of(call.node.attributes, is_body);
  }

  // A result may share its operand's memory, as that of a Reshape does, and must not keep the caller's.
  Result<> compute_on_held_operands(const ComputeCall& call, Entry& entry) const {
    std::vector<Tensor> operands(call.inputs.size());
    std::vector<const Tensor*> inputs(call.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (call.inputs[i] != nullptr)
        inputs[i] = &(operands[i] = entry.held[i]->tensor.reshaped(call.inputs[i]->shape()));
    }
    FAKENPU_TRY(kernels_.compute({call.model, call.node, inputs, call.outputs, call.tensor_bytes_max}));
    for (Tensor& output : call.outputs) {
      if (output && !is_host_only(output.dtype()))
        output =
            entry.held.emplace_back(store_.hold(output, ContentStore::Keep::share))->tensor.reshaped(output.shape());
      entry.outputs.push_back(output);
    }
    return {};
  }

  void keep(Entry entry) const {
    // The size of strings and containers is not known.
    if (std::ranges::any_of(entry.outputs, is_host_only, &Tensor::dtype)) return;
    entry_bytes_ += entry.own_bytes();
    entries_.push_front(std::move(entry));
    by_key_.emplace(entries_.front().key, entries_.begin());
    while (!entries_.empty() && store_.bytes() - weight_bytes_ + entry_bytes_ > bytes_max_) {
      entry_bytes_ -= entries_.back().own_bytes();
      by_key_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

  const Operators& kernels_;
  std::size_t bytes_max_;
  mutable std::mutex mutex_;
  mutable ContentStore store_;  // before all that holds its contents
  std::vector<ContentStore::Held> weights_;
  std::size_t weight_bytes_ = 0;
  mutable std::list<Entry> entries_;  // the last used first
  mutable std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
  mutable std::size_t entry_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Operators> make_result_cache(const Operators& kernels, const Model& model, std::size_t bytes_max) {
  return std::make_unique<ResultCache>(kernels, model, bytes_max);
}

}  // namespace fakenpu
