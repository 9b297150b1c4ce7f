// Holds the bundled profiles to probes.txt, whose head explains the notation.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <regex>
#include <set>
#include <stdexcept>

#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/support.h"
#include "sim/base/enum_names.h"
#include "sim/graph/walk.h"
#include "sim/onnx/read/all_operators.h"
#include "sim/onnx/read/reader.h"
#include "sim/passes/program.h"

namespace fakenpu {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  return std::views::split(text, separator) | std::ranges::to<std::vector<std::string>>();
}

// Spells a probe out as a model in ONNX's text.
class ProbeModel {
 public:
  explicit ProbeModel(std::string nodes) {
    const std::size_t arrow = nodes.rfind(") -> ");
    const std::string quantised = arrow == std::string::npos ? "" : nodes.substr(arrow + 5);
    if (!quantised.empty()) nodes.resize(arrow + 1);
    for (const std::string& node : split(nodes, ';')) add_node(node);
    if (!quantised.empty()) add_node(fmt::format("q = QuantizeLinear({}, f{{0.5}}, {}{{0}})", last_, quantised));
  }

  std::string text(const std::string& opset) const {
    // Size saves stating the types of the results.
    std::vector<std::string> outputs;
    std::string sizes;
    for (const std::string& value : split(last_, ',')) {
      sizes += fmt::format(" n{} = Size({})", outputs.size(), value);
      outputs.push_back(fmt::format("int64 n{}", outputs.size()));
    }
    if (last_ == "result") outputs.emplace_back("float[4] result");
    return fmt::format(
        R"(<ir_version: 10, opset_import: ["" : {}, "com.microsoft" : 1]> g ({}) => ({}) <{}> {{ {}{} }})", opset,
        fmt::join(inputs_, ", "), fmt::join(outputs, ", "), fmt::join(constants_, ", "), nodes_, sizes);
  }

 private:
  void add_node(std::string node) {
    static const std::regex operand(R"(\b([fhdb]|[iu]\d+)(?=[\[{])(?:\[([^\]]*)\])?(\{([^}]*)\})?(\*?))");
    if (!node.contains(" = ")) node = "y = " + node;
    for (std::smatch match; std::regex_search(node, match, operand);) {
      node = match.prefix().str() + add_operand(match) + match.suffix().str();
    }
    last_ = node.substr(0, node.find(" = "));
    nodes_ += node + '\n';
  }

  std::string add_operand(const std::smatch& match) {
    static const std::map<char, std::string> types{{'f', "float"}, {'h', "float16"}, {'d', "double"},
                                                   {'b', "bool"},  {'i', "int"},     {'u', "uint"}};
    const std::string type = match[1];
    const std::string dims = match[2];
    std::string name = fmt::format("v{}", inputs_.size() + constants_.size());
    const std::string declared =
        fmt::format("{}{}{} {}", types.at(type[0]), type.substr(1), dims.empty() ? "" : "[" + dims + "]", name);
    if (match[3].matched) {
      std::vector<std::string> values = split(match[4], ',');
      std::size_t size = 1;
      for (const std::string& dim : split(dims, ',')) size *= std::stoul(dim);
      if (values.size() == 1) values.assign(size, std::string(values[0]));
      constants_.push_back(fmt::format("{} = {{{}}}", declared, fmt::join(values, ",")));
    } else {
      inputs_.push_back(declared);
    }
    if (match[5].length() == 0) return name;
    add_node(fmt::format("{0}d = DequantizeLinear({0}, f{{0.5}}, {1}{{0}})", name, type));
    return name + 'd';
  }

  std::vector<std::string> inputs_;
  std::vector<std::string> constants_;
  std::string nodes_;
  std::string last_;
};

struct Probe {
  std::string where;
  std::string takers;
  std::string model;
};

std::vector<Probe> read_probes() {
  const std::regex row(R"(([n-][c-][m-][q-]) (?:(\d+) )?(.*))");
  const std::regex choices(R"([\w.]+(\|[\w.]+)+)");
  std::ifstream file("drivers_fake/profile/probes.txt");
  std::vector<Probe> probes;
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    std::smatch parts;
    if (!std::regex_match(line, parts, row)) throw std::runtime_error("not a probe: " + line);
    const std::string nodes = parts[3];
    std::vector<std::string> variants{nodes};
    if (std::smatch ops; std::regex_search(nodes, ops, choices)) {
      variants.clear();
      for (const std::string& op : split(ops[0], '|')) variants.push_back(ops.prefix().str() + op + ops.suffix().str());
    }
    const std::string opset = parts[2].matched ? parts[2].str() : "21";
    for (const std::string& variant : variants) probes.push_back({variant, parts[1], ProbeModel(variant).text(opset)});
  }
  return probes;
}

// The node's refusal, or else one from its quantised group, if the device fuses that.
std::optional<Refusal> answer(const Profile& profile, const Program& program, NodeId node) {
  const std::vector<NodeId> nodes = nested_nodes(program.model);
  const Query query{program.model, program.facts, nodes, program.quantised_groups};
  const std::vector<bool> unfused = unfused_groups(profile, query);
  std::vector<NodeId> deciding{node};
  for (std::size_t i = 0; i < unfused.size(); ++i) {
    const std::vector<NodeId>& group = program.quantised_groups[i];
    if (!unfused[i] && std::ranges::contains(group, node)) deciding.append_range(group);
  }
  const auto refusals = judge_nodes(profile, query);
  for (const NodeId id : deciding) {
    if (const auto& refusal = refusals[std::ranges::find(nodes, id) - nodes.begin()]) return refusal;
  }
  return std::nullopt;
}

// A probe, ready to be put to a profile.
struct Question {
  Probe probe;
  Program program;
  NodeId node;
  std::set<std::string> ops;  // of all its nodes

  std::string op() const { return qualified_op(program.model.nodes[node]); }
  // Empty if the profile takes the node.
  std::string reason_from(const Profile& profile) const {
    return answer(profile, program, node).value_or(Refusal()).reason;
  }
};

std::vector<Question> read_questions() {
  const auto operators = make_all_operators();
  std::vector<Question> questions;
  for (const Probe& probe : read_probes()) {
    Result<Program> program =
        parse_model_text(probe.model).and_then([&](const Model& model) { return lower(model, "", false, *operators); });
    if (!program) throw std::runtime_error(probe.where + ": " + program.error().message);
    Question& question = questions.emplace_back(probe, *std::move(program));
    const Model& model = question.program.model;
    for (const NodeId id : nested_nodes(model)) {
      if (label(model, id) == "y" || label(model, id) == "result") question.node = id;
      question.ops.insert(qualified_op(model.nodes[id]));
    }
  }
  return questions;
}

// In the order of the letters in probes.txt.
constexpr const char* probed_profiles[] = {"nnapi", "coreml", "coreml-mlprogram", "qnn-htp"};

TEST(BundledProfiles, AnswerEveryProbeAsTheirProvidersDo) {
  const std::vector<Question> questions = read_questions();
  for (const auto [letter, name] : std::views::enumerate(probed_profiles)) {
    const Profile profile = load_profile(name).value();
    std::set<std::string> taken;
    for (const Question& question : questions) {
      const std::optional<Refusal> refusal = answer(profile, question.program, question.node);
      EXPECT_EQ(refusal.has_value(), question.probe.takers[letter] == '-')
          << name << (refusal ? " refuses " : " takes ") << question.probe.where
          << (refusal ? ": " + refusal->reason : "");
      if (!refusal) taken.insert(question.op());
    }
    for (const OpRule& rule : profile.ops) EXPECT_TRUE(taken.contains(rule.op)) << name << " never takes " << rule.op;
  }
}

// Constraints that lack one rule. Operators that share the rule have the same words for it.
struct Relaxed {
  std::string rule;
  Constraints rest;
};

std::vector<Relaxed> without_each_rule(const Constraints& all) {
  std::vector<Relaxed> variants;
  const auto without = [&](std::string rule) -> Constraints& {
    return variants.emplace_back(std::move(rule), all).rest;
  };
  constexpr int oldest_opset_read = 7;
  if (all.min_opset > oldest_opset_read) without(fmt::format("min_opset: {}", all.min_opset)).min_opset = 0;
  if (!all.rank.empty()) without(fmt::format("rank: {}", all.rank)).rank.clear();
  if (!all.keeps_axes.empty()) without(fmt::format("keeps_axes: {}", all.keeps_axes)).keeps_axes.clear();
  if (!all.constant.empty()) without(fmt::format("constant: {}", all.constant)).constant.clear();
  if (!all.any_of.empty()) without(fmt::format("any_of, with {} choices", all.any_of.size())).any_of.clear();
  for (const AttributeRule& rule : all.attributes) std::erase(without("attribute " + rule.name).attributes, rule);
  for (const Requirement& rule : all.require) std::erase(without(rule.reason).require, rule);
  for (const InputRule& rule : all.inputs) {
    const auto types = rule.dtypes | std::views::transform([](DType dtype) { return name_of(dtype); });
    std::erase(without(fmt::format("input {}: {} of rank {}", rule.input, types, rule.rank)).inputs, rule);
  }
  if (all.quantised && all.quantised->empty()) without("quantised: []").quantised.reset();
  for (std::size_t i = 0; all.quantised && i < all.quantised->size(); ++i) {
    for (const Relaxed& inner : without_each_rule(all.quantised->at(i)))
      without("quantised: " + inner.rule).quantised->at(i) = inner.rest;
  }
  return variants;
}

TEST(BundledProfiles, HaveNoRuleThatNoProbeDependsOn) {
  const std::vector<Question> questions = read_questions();
  for (const char* name : probed_profiles) {
    const Profile whole = load_profile(name).value();
    Profile profile = whole;
    std::map<std::string, std::vector<std::string>> operators_by_rule;
    std::set<std::string> decisive;
    // Of Resize. Unless a runtime states the shape of the result, `shapes` or `dtypes` refuses such a node first.
    if (whole.name == "nnapi") decisive.insert("constant: [2, 3]");
    for (std::vector<OpRule>* entries : {&profile.ops, &profile.fuses.value()}) {
      for (OpRule& entry : *entries) {
        const Constraints original = entry.constraints;
        for (const auto& [rule, rest] : without_each_rule(original)) {
          operators_by_rule[rule].push_back(entry.op);
          entry.constraints = rest;
          const auto changes = [&](const Question& question) {
            return question.ops.contains(entry.op) && question.reason_from(profile) != question.reason_from(whole);
          };
          if (!decisive.contains(rule) && std::ranges::any_of(questions, changes)) decisive.insert(rule);
        }
        entry.constraints = original;
      }
    }
    for (const auto& [rule, ops] : operators_by_rule)
      EXPECT_TRUE(decisive.contains(rule)) << fmt::format("{}: unprobed: {} {}", name, ops, rule);
  }
}

}  // namespace
}  // namespace fakenpu
