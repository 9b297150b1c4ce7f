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

#include "drivers_fake/profile/load.h"
#include "drivers_fake/profile/support.h"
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

// What the probes made one profile say.
struct Answers {
  Profile profile;
  std::set<std::string> taken;
  std::set<std::string> refused;
  std::string reasons;
};

void expect_each_requirement_refuses(const Constraints& constraints, const Answers& answers) {
  for (const Requirement& requirement : constraints.require) {
    EXPECT_TRUE(answers.reasons.contains(requirement.reason))
        << answers.profile.name << ": no probe breaks: " << requirement.reason;
  }
  for (const Constraints& choice : constraints.any_of) expect_each_requirement_refuses(choice, answers);
  if (!constraints.quantised) return;
  for (const Constraints& choice : *constraints.quantised) expect_each_requirement_refuses(choice, answers);
}

TEST(BundledProfiles, AnswerEveryProbeAsTheirProvidersDo) {
  std::vector<Answers> all;
  for (const char* name : {"nnapi", "coreml", "coreml-mlprogram", "qnn-htp"}) {
    const Result<Profile> profile = load_profile(name);
    ASSERT_TRUE(profile) << profile.error().message;
    all.push_back({*profile});
  }
  const auto operators = make_all_operators();
  for (const Probe& probe : read_probes()) {
    const Result<Program> program =
        parse_model_text(probe.model).and_then([&](const Model& model) { return lower(model, "", false, *operators); });
    if (!program) {
      ADD_FAILURE() << probe.where << ": " << program.error().message;
      continue;
    }
    const std::vector<NodeId> nodes = nested_nodes(program->model);
    const NodeId node = *std::ranges::find_if(
        nodes, [&](NodeId id) { return label(program->model, id) == "y" || label(program->model, id) == "result"; });
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::optional<Refusal> refusal = answer(all[i].profile, *program, node);
      if (refusal.has_value() != (probe.takers[i] == '-')) {
        ADD_FAILURE() << all[i].profile.name << (refusal ? " refuses " : " takes ") << probe.where
                      << (refusal ? ": " + refusal->reason : "");
      }
      (refusal ? all[i].refused : all[i].taken).insert(qualified_op(program->model.nodes[node]));
      if (refusal) all[i].reasons += refusal->reason + '\n';
    }
  }

  for (const Answers& answers : all) {
    for (const OpRule& rule : answers.profile.ops) {
      EXPECT_TRUE(answers.taken.contains(rule.op)) << answers.profile.name << ": no probe is taken: " << rule.op;
      EXPECT_TRUE(rule.constraints == Constraints() || answers.refused.contains(rule.op))
          << answers.profile.name << ": no probe is refused: " << rule.op;
      expect_each_requirement_refuses(rule.constraints, answers);
    }
  }
}

}  // namespace
}  // namespace fakenpu
