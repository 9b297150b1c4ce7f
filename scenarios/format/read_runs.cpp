#include "scenarios/format/read_runs.h"

#include <fmt/format.h>

#include <algorithm>

#include "drivers_fake/profile/read.h"
#include "scenarios/format/containers.h"
#include "scenarios/format/overlaps.h"
#include "scenarios/format/seeded.h"
#include "scenarios/format/values.h"
#include "sim/onnx/read/reader.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

// The declared types of the model's inputs, or of its outputs.
class Ports {
 public:
  Ports(const Model& model, const std::vector<ValueId>& values, std::string_view what) : what_(what) {
    for (const ValueId value : values) types_.emplace(model.values[value].name, &model.values[value]);
  }

  bool has(std::string_view name) const { return types_.contains(name); }

  const Value& type(const yaml::Node& name) const {
    if (const auto found = types_.find(name.scalar); found != types_.end()) return *found->second;
    std::vector<std::string_view> names;
    for (const auto& port : types_) names.push_back(port.first);
    name.refuse_unknown(what_, names);
  }

 private:
  std::string_view what_;
  std::map<std::string_view, const Value*> types_;
};

Shape read_shape(const yaml::Node& node) {
  if (node.kind != yaml::Kind::list) node.refuse_as_not("a list, such as [2, 3], or [] for a scalar");
  if (node.children.size() > limits::rank) {
    node.refuse(fmt::format("rank {} is past the rank limit of {}", node.children.size(), limits::rank),
                Status::limit_exceeded);
  }
  Shape shape;
  for (const yaml::Node* size : node.children) shape.push_back(size->integer());
  return shape;
}

class RunReader {
 public:
  explicit RunReader(const Scenario& scenario)
      : scenario_(scenario),
        inputs_(scenario.model, scenario.model.main().inputs, "input"),
        outputs_(scenario.model, scenario.model.main().outputs, "output") {}

  // Nothing if the run expects the very refusal that its inputs get here, before they are allocated.
  std::optional<Run> read(const yaml::Node& node) {
    const yaml::Fields fields =
        node.fields({"inputs", "output_capacity", "expect", "concurrent", "extra_inputs", "extra_outputs"});
    Run run;
    if (const auto* value = fields["expect"]) run.expect = read_expectation(*value);
    if (const auto* value = fields["output_capacity"]) {
      for (const auto [name, bytes] : value->entries()) {
        outputs_.type(name);
        run.output_capacity[name.scalar] = static_cast<std::size_t>(bytes.integer());
      }
    }
    if (const auto* value = fields["concurrent"]) run.concurrent = value->boolean();
    if (const auto* value = fields["extra_outputs"]) {
      for (const auto [name, bytes] : value->entries()) {
        if (outputs_.has(name.scalar)) name.refuse("the model has this output, so it belongs in `output_capacity`");
        run.output_capacity[name.scalar] = static_cast<std::size_t>(bytes.integer());
      }
    }
    try {
      const yaml::Node* inputs = fields["inputs"];
      run.inputs =
          inputs != nullptr ? read_inputs(*inputs, run.expect.status == Status::invalid_input) : seeded_inputs(node);
      if (const auto* extra = fields["extra_inputs"]) run.inputs.append_range(read_inputs(*extra, /*may_misfit=*/true));
    } catch (const Error& error) {
      const auto is_said = [&](const std::string& word) { return error.message.contains(word); };
      if (error.status != Status::limit_exceeded || run.expect.status != error.status) throw;
      if (!std::ranges::all_of(run.expect.message, is_said)) throw;
      return std::nullopt;
    }
    return run;
  }

 private:
  const std::vector<Input>& seeded_inputs(const yaml::Node& place) {
    if (!seeded_) seeded_ = yaml::or_refuse(place, seeded_run(scenario_.model, scenario_.options.bounds)).inputs;
    return *seeded_;
  }

  std::vector<Input> read_inputs(const yaml::Node& node, bool may_misfit) {
    std::vector<Input> inputs;
    for (const auto [name, value] : node.entries()) {
      const bool meant_wrong = may_misfit && !inputs_.has(name.scalar);
      inputs.push_back(
          read_input(name.scalar, value, meant_wrong ? Value{.dtype = DType::float32} : inputs_.type(name)));
    }
    return inputs;
  }

  Input read_input(const std::string& name, const yaml::Node& node, const Value& declared) {
    if (is_container(declared.dtype)) return {name, read_container(node, declared, item_reader())};
    const yaml::Fields fields = node.fields({"shape", "values", "seed", "file", "dtype"});
    if (fields["file"] != nullptr) return {name, read_tensor_file(node, fields)};
    const Shape shape = read_shape(fields.required("shape"));
    const DType dtype = read_element_type(node, fields, declared.dtype);
    const yaml::Node* values = fields["values"];
    const yaml::Node* seed = fields["seed"];
    if (values != nullptr && seed != nullptr) node.refuse("an input takes `values` or `seed`, not both");
    check_size(node, dtype, shape);
    if (values != nullptr) return {name, read_values(*values, dtype, shape)};
    if (seed == nullptr && byte_size(dtype, shape) != 0) node.refuse("an input needs `values`, `seed` or `file`");
    if (seed == nullptr) return {name, Tensor(dtype, shape)};
    const std::uint64_t number = seed->unsigned_integer();
    return {name, made_once(node, dtype, shape, number), number};
  }

  ItemReader item_reader() {
    return [this](const yaml::Node& item, const Value& type) { return read_input("", item, type).tensor; };
  }

  // Runs that repeat a seeded input share it, and it counts once towards the limit.
  const Tensor& made_once(const yaml::Node& place, DType dtype, const Shape& shape, std::uint64_t seed) {
    Tensor& tensor = made_[fmt::format("{}{}{}", name_of(dtype), to_string(shape), seed)];
    if (!tensor) {
      spend(place, *byte_size(dtype, shape));
      tensor = seeded_tensor(dtype, shape, seed);
    }
    return tensor;
  }

  Tensor read_tensor_file(const yaml::Node& node, const yaml::Fields& fields) {
    if (fields["values"] != nullptr || fields["seed"] != nullptr)
      node.refuse("`file` leaves no place for `values` or `seed`");
    const yaml::Node& file = fields.required("file");
    const std::string path = file.file();
    Tensor& tensor = loaded_[path];
    if (!tensor) {
      tensor = yaml::or_refuse(file, load_tensor(path));
      spend(file, tensor.bytes().size());
    }
    const yaml::Node* shape = fields["shape"];
    const yaml::Node* dtype = fields["dtype"];
    if ((shape != nullptr && read_shape(*shape) != tensor.shape()) ||
        (dtype != nullptr && read_dtype(*dtype) != tensor.dtype())) {
      node.refuse(fmt::format("{} holds {}{}, which is not what is stated here", yaml::cited(path),
                              name_of(tensor.dtype()), to_string(tensor.shape())));
    }
    return tensor;
  }

  RunExpectation read_expectation(const yaml::Node& node) {
    const yaml::Fields fields = node.fields({"status", "message", "fallbacks", "outputs"});
    RunExpectation expect;
    if (const auto* value = fields["status"]) expect.status = value->choice<Status>("status");
    if (const auto* value = fields["message"]) expect.message = value->texts();
    if (const auto* value = fields["fallbacks"]) expect.fallbacks = static_cast<int>(value->integer(0, INT32_MAX));
    if (const auto* value = fields["outputs"]) {
      for (const auto [name, output] : value->entries()) expect.outputs.push_back(read_output(name, output));
    }
    return expect;
  }

  ExpectedOutput read_output(const yaml::Node& name, const yaml::Node& node) {
    const Value& declared = outputs_.type(name);
    if (is_container(declared.dtype)) {
      const Tensor container = read_container(node, declared, item_reader());
      return {name.scalar, container.shape(), container};
    }
    const yaml::Fields fields = node.fields({"shape", "values", "file", "dtype"});
    ExpectedOutput output{.name = name.scalar};
    if (fields["file"] != nullptr) {
      output.values = read_tensor_file(node, fields);
      output.shape = output.values.shape();
      return output;
    }
    output.shape = read_shape(fields.required("shape"));
    // An empty `values:` does not count as absent, since the check would pass on the shape alone.
    if (const auto* values = node.find("values")) {
      const DType dtype = read_element_type(node, fields, declared.dtype);
      check_size(node, dtype, output.shape);
      output.values = read_values(*values, dtype, output.shape);
    }
    return output;
  }

  static DType read_element_type(const yaml::Node& node, const yaml::Fields& fields, DType declared) {
    const yaml::Node* stated = fields["dtype"];
    const DType dtype = stated != nullptr ? read_dtype(*stated) : declared;
    if (dtype == DType::undefined) node.refuse("the model declares no type here, so \"dtype\" is needed");
    return dtype;
  }

  static void check_size(const yaml::Node& place, DType dtype, const Shape& shape) {
    if (byte_size(dtype, shape).value_or(SIZE_MAX) <= limits::tensor_bytes) return;
    place.refuse(Tensor::allocate(dtype, shape).error().message, Status::limit_exceeded);
  }

  void spend(const yaml::Node& place, std::size_t bytes) {
    if (bytes > bytes_left_) {
      place.refuse(fmt::format("the tensors of this file are together past the tensor size limit of {} bytes",
                               limits::tensor_bytes),
                   Status::limit_exceeded);
    }
    bytes_left_ -= bytes;
  }

  const Scenario& scenario_;
  Ports inputs_;
  Ports outputs_;
  std::optional<std::vector<Input>> seeded_;
  std::map<std::string, Tensor> made_;    // by type, shape and seed
  std::map<std::string, Tensor> loaded_;  // by path
  std::size_t bytes_left_ = limits::tensor_bytes;
};

}  // namespace

std::vector<Run> read_runs(const yaml::Node& node, const Scenario& scenario) {
  RunReader reader(scenario);
  std::vector<Run> runs;
  for (const yaml::Node* item : node.list()) {
    std::optional<Run> run = reader.read(*item);
    if (!run) continue;
    if (run->concurrent && runs.empty())
      item->refuse("`concurrent` means that a run overlaps the one before it, so the first run cannot have it");
    runs.push_back(*std::move(run));
    if (group_of(runs, runs.size() - 1).size() > concurrent_runs_max)
      item->refuse(fmt::format("past the limit of {} concurrent runs", concurrent_runs_max), Status::limit_exceeded);
  }
  return runs;
}

}  // namespace fakenpu
