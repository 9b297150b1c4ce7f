#include "sim/ops/result_cache.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>
#include <new>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "sim/base/fail.h"
#include "sim/ops/traits.h"

namespace fakenpu {
namespace {

// Less is cheap to compare and to copy, and a process can protect only some 30,000 separate ranges of pages.
bool is_worth_protecting(const Tensor& tensor) {
  return !is_host_only(tensor.dtype()) && tensor.bytes().size() >= std::size_t{64} << 10;
}

// Whoever writes to it dies of SIGSEGV.
Tensor read_only_copy(const Tensor& tensor) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (tensor.bytes().size() + page - 1) / page * page;
  auto* start = static_cast<std::byte*>(std::aligned_alloc(page, size));
  if (start == nullptr) throw std::bad_alloc();
  std::shared_ptr<std::byte[]> pages(start, [size](std::byte* released) {
    if (mprotect(released, size, PROT_READ | PROT_WRITE) == 0) std::free(released);
  });
  std::ranges::copy(tensor.bytes(), start);
  if (mprotect(start, size, PROT_READ) != 0) throw std::bad_alloc();
  return {tensor.dtype(), tensor.shape(), std::move(pages)};
}

// A copy of each distinct run of bytes, for as long as somebody holds it. Nobody else can change one: a large copy is
// read-only, and a small one is never given out.
class ContentStore {
 public:
  struct Content : std::enable_shared_from_this<Content> {
    Tensor tensor;
  };
  using Held = std::shared_ptr<const Content>;

  static Tensor give_out(const Tensor& held) { return is_worth_protecting(held) ? held : held.clone(); }

  std::size_t bytes() const { return bytes_; }

  Held hold(const Tensor& tensor) {
    const auto known = by_address_.find(tensor.bytes().data());
    if (known != by_address_.end() && are_alike(known->second->tensor, tensor))
      return known->second->shared_from_this();
    const std::size_t sample = sample_of(tensor);
    for (auto [other, end] = by_sample_.equal_range(sample); other != end; ++other) {
      const Tensor& held = other->second->tensor;
      if (are_alike(held, tensor) && held.reshaped(tensor.shape()) == tensor) return other->second->shared_from_this();
    }
    return add(is_worth_protecting(tensor) ? read_only_copy(tensor) : tensor.clone(), sample);
  }

 private:
  static bool are_alike(const Tensor& a, const Tensor& b) { return a.size() == b.size() && a.dtype() == b.dtype(); }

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
      by_address_.erase(content->tensor.bytes().data());
      const auto [first, end] = by_sample_.equal_range(sample);
      by_sample_.erase(std::find_if(first, end, [&](const auto& entry) { return entry.second == content; }));
      delete content;
    };
    const std::shared_ptr<Content> content(new Content(), forget);
    content->tensor = std::move(tensor);
    bytes_ += content->tensor.bytes().size();
    by_address_.emplace(content->tensor.bytes().data(), content.get());
    by_sample_.emplace(sample, content.get());
    return content;
  }

  std::unordered_map<const std::byte*, const Content*> by_address_;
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
  ResultCache(const Operators& kernels, Model& model, std::size_t bytes_max)
      : kernels_(kernels), bytes_max_(bytes_max) {
    const auto protect = [&](Tensor& tensor) {
      if (is_worth_protecting(tensor))
        tensor = weights_.emplace_back(store_.hold(tensor))->tensor.reshaped(tensor.shape());
    };
    for (Value& value : model.values) protect(value.initializer);
    for (Node& node : model.nodes) {
      for (Attribute& attribute : node.attributes) {
        if (auto* constant = std::get_if<Tensor>(&attribute.data)) protect(*constant);
      }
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
      entry.held.push_back(input != nullptr ? store_.hold(*input) : nullptr);
      key.add_operand(input != nullptr ? *input : Tensor(), entry.held.back().get());
    }
    if (const auto known = by_key_.find(key.bytes()); known != by_key_.end()) {
      const std::vector<Tensor>& outputs = known->second->outputs;
      const auto fits = [&](const Tensor& output) { return output.bytes().size() <= call.tensor_bytes_max; };
      if (!std::ranges::all_of(outputs, fits)) return kernels_.compute(call);  // which words the refusal
      entries_.splice(entries_.begin(), entries_, known->second);
      std::ranges::transform(outputs, call.outputs.begin(), ContentStore::give_out);
      return {};
    }
    FAKENPU_TRY(kernels_.compute(call));
    // The size of strings and containers is not known.
    if (std::ranges::any_of(call.outputs, is_host_only, &Tensor::dtype)) return {};
    for (Tensor& output : call.outputs) {
      if (output) output = entry.held.emplace_back(store_.hold(output))->tensor.reshaped(output.shape());
      entry.outputs.push_back(std::exchange(output, ContentStore::give_out(output)));
    }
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

  void keep(Entry entry) const {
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

std::unique_ptr<Operators> make_result_cache(const Operators& kernels, Model& model, std::size_t bytes_max) {
  return std::make_unique<ResultCache>(kernels, model, bytes_max);
}

}  // namespace fakenpu
