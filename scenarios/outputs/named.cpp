#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "drivers_fake/profile/read.h"
#include "scenarios/format/file.h"
#include "scenarios/outputs/outputs.h"
#include "scenarios/outputs/scratch.h"
#include "sim/base/fail.h"
#include "sim/base/files.h"
#include "sim/base/limits.h"
#include "sim/onnx/read/patch.h"
#include "sim/onnx/write/writer.h"
#include "support/yaml/document.h"

namespace fakenpu {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

// Nothing is lost in an empty file, a pipe or a terminal, nor in the log that our own output goes to.
bool holds_data(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) && !fs::is_empty(path, absent) && !is_same_file(path, "/dev/stdout") &&
         !is_same_file(path, "/dev/stderr");
}

void collect_files(const yaml::Node& node, std::vector<std::string>& files) {
  if (node.kind == yaml::Kind::scalar && node.key != nullptr && node.key->scalar == "file") {
    files.push_back(fs::path(*node.source).parent_path() / node.scalar);
  }
  for (const yaml::Node* child : node.children) collect_files(*child, files);
}

// The models and tensors that a scenario keeps in other files. None for any other kind of file.
std::vector<std::string> files_named_by(const std::string& path) {
  const auto collect = [](const yaml::Node& root) {
    std::vector<std::string> files;
    collect_files(root, files);
    return files;
  };
  if (!holds_data(path)) return {};
  return read_file(path, limits::yaml_file_bytes)
      .and_then([&](const std::string& text) { return yaml::read_document(text, path, collect); })
      .value_or(std::vector<std::string>());
}

// Those of them that were written with the scenario. A user's model is not among them.
std::vector<std::string> side_files_of(const std::string& path) {
  const std::string stem(stem_of(path));
  std::vector<std::string> files = files_named_by(path);
  std::erase_if(files, [&](const fs::path& file) {
    const std::string name = file.filename();
    const bool is_ours = name == stem + ".model.onnx" || name.starts_with(stem + ".tensor");
    return !is_ours || file.parent_path() != fs::path(path).parent_path();
  });
  return files;
}

// The file that holds the model alone: the path itself, or the one that a scenario names. Empty if there is none.
std::string model_file_of(const std::string& path) {
  const auto named = [&](const yaml::Node& root) {
    const yaml::Node* model = root.kind == yaml::Kind::map ? root.find("model") : nullptr;
    std::vector<std::string> files;
    if (model != nullptr) collect_files(*model, files);
    return files.empty() ? std::string() : files[0];
  };
  if (!holds_data(path) || is_same_file(path, "/dev/stdin")) return {};
  if (!is_scenario_path(path)) return path;
  return read_file(path, limits::yaml_file_bytes)
      .and_then([&](const std::string& text) { return yaml::read_document(text, path, named); })
      .value_or(std::string());
}

// A comment in YAML and in ONNX text. Its length depends on the kind alone.
std::string checksum_line(OutputKind kind, std::string_view contents, std::span<const std::string> side_files) {
  std::size_t sum = std::hash<std::string_view>()(contents);
  for (const std::string& file : side_files) {
    sum = 31 * sum + std::hash<std::string>()(read_file(file, limits::model_file_bytes).value_or(""));
  }
  const char* flag = kind == OutputKind::folded_model  ? "folded"
                     : kind == OutputKind::fixed_model ? "fixed"
                                                       : "scenario";
  return fmt::format("# Written by fakenpu explain --save-{}, checksum {:016x}\n", flag, sum);
}

bool has_checksum(OutputKind kind, const std::string& path, std::span<const std::string> side_files) {
  const std::string contents = read_file(path, limits::model_file_bytes).value_or("");
  const std::size_t size = contents.size() - std::min(contents.size(), checksum_line(kind, "", {}).size());
  return contents.ends_with(checksum_line(kind, std::string_view(contents).substr(0, size), side_files));
}

// By how it starts or by its name, where links lead.
bool is_report(OutputKind kind, const std::string& path) {
  std::string start(64, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  const fs::path extension = fs::canonical(path).extension();
  if (kind == OutputKind::junit) return extension == ".xml" || start.contains("?>\n<testsuites ");
  if (kind == OutputKind::dot) return extension == ".dot" || extension == ".gv" || start.starts_with("digraph plan");
  return extension == ".html" || extension == ".htm" || start.starts_with("<!doctype html>");
}

Result<> check_output(const NamedOutput& output, std::span<const std::string> inputs) {
  if (!holds_data(output.path)) return {};
  const auto refuse = [&](const std::string& what) {
    return fail(Status::invalid_input, "{} {} would replace {}", output.flag, output.path, what);
  };
  const bool is_data = output.kind == OutputKind::folded_model || output.kind == OutputKind::fixed_model ||
                       output.kind == OutputKind::saved_scenario;
  std::vector<std::string> side_files;
  if (output.kind == OutputKind::saved_scenario) side_files = side_files_of(output.path);
  for (const std::string& input : inputs) {
    std::vector<std::string> read = is_data ? files_named_by(input) : std::vector<std::string>();
    read.push_back(input);
    for (const std::string& file : read) {
      const auto is_that = [&](const std::string& written) { return is_same_file(written, file); };
      if (is_that(output.path) || std::ranges::any_of(side_files, is_that)) return refuse("the input " + file);
    }
  }
  if (is_data ? has_checksum(output.kind, output.path, side_files) : is_report(output.kind, output.path)) return {};
  return refuse(fmt::format("a file that {} did not write{}; name another, or delete it first", output.flag,
                            is_data ? ", or that was changed since" : ""));
}

}  // namespace

Result<> check_outputs(std::span<const NamedOutput> outputs, std::span<const std::string> inputs) {
  const auto place_of = [](const NamedOutput& output) {
    std::error_code unknown;
    return fs::weakly_canonical(fs::absolute(output.path), unknown);
  };
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    FAKENPU_TRY(check_output(outputs[i], inputs));
    const fs::path place = place_of(outputs[i]);
    if (std::error_code absent; place.empty() || fs::is_other(outputs[i].path, absent)) continue;
    if (const auto twin = std::ranges::find(outputs.first(i), place, place_of); twin != outputs.first(i).end()) {
      return fail(Status::invalid_input, "{} and {} both name {}", twin->flag, outputs[i].flag, outputs[i].path);
    }
  }
  return {};
}

Result<> write_folded_model(const Model& model, const std::string& path) {
  constexpr OutputKind kind = OutputKind::folded_model;
  FAKENPU_LET(contents, path.ends_with("txt") ? to_onnx_text(model) : to_onnx_bytes(model));
  if (!path.ends_with("txt")) {
    constexpr char doc_string_tag = 0x32;  // field 6 of a ModelProto; its length follows
    contents += {doc_string_tag, static_cast<char>(checksum_line(kind, "", {}).size())};
  }
  return write_file(path, contents + checksum_line(kind, contents, {}));
}

Result<> write_fixed_model(const Model& original, const Model& edited, const std::string& source,
                           const std::string& path) {
  constexpr OutputKind kind = OutputKind::fixed_model;
  const std::string file = model_file_of(source);
  const bool as_text = path.ends_with("txt");
  FAKENPU_LET(contents, as_text        ? to_onnx_text(edited)
                        : file.empty() ? to_onnx_bytes(edited)
                                       : patched_model(file, original, edited, path));
  if (!as_text) {
    // The model's own doc string stays, so the checksum is field 1000, which ONNX lacks and its readers pass over.
    contents += {'\xc2', '\x3e', static_cast<char>(checksum_line(kind, "", {}).size())};
  }
  return write_file(path, contents + checksum_line(kind, contents, {}));
}

Result<> write_saved_scenario(const Scenario& scenario, const std::string& source, const std::string& path) {
  if (std::error_code absent; fs::is_other(path, absent) || is_same_file(path, "/dev/stdout")) {
    FAKENPU_LET(text, to_yaml(scenario));
    return write_file(path, text);
  }
  const fs::path folder = fs::path(path).parent_path();
  FAKENPU_LET(scratch, ScratchFolder::inside(folder));
  const std::string draft = scratch->path() / fs::path(path).filename();
  const fs::path model = model_file_of(source);
  if (is_same_file(model, folder / (std::string(stem_of(path)) + ".model.onnx")))
    return fail(Status::invalid_input, "{} would take {} for a copy of its own; name another file", path,
                model.string());
  // The model may be a link, as in a download cache, and is then meant by its own name.
  const fs::path model_from_folder =
      model.empty()
          ? model
          : fs::relative(fs::absolute(model).parent_path(), fs::absolute(path).parent_path()) / model.filename();
  FAKENPU_TRY(save_scenario(scenario, draft, model_from_folder.lexically_normal()));

  const std::vector<std::string> side_files = side_files_of(draft);
  const std::vector<std::string> earlier_side_files = side_files_of(path);
  const auto place_of = [&](const std::string& file) { return (folder / fs::path(file).filename()).string(); };
  for (const std::string& file : side_files) {
    const std::string place = place_of(file);
    if (holds_data(place) && !std::ranges::contains(earlier_side_files, place) && !have_same_contents(file, place)) {
      return fail(Status::invalid_input, "saving {} would replace {}; name another file", path, place);
    }
  }
  FAKENPU_LET(text, read_file(draft, limits::model_file_bytes));
  text += checksum_line(OutputKind::saved_scenario, text, side_files);
  for (const std::string& file : side_files) {
    FAKENPU_LET(bytes, read_file(file, limits::model_file_bytes));
    FAKENPU_TRY(write_file(place_of(file), bytes));
  }
  return write_file(path, text);
}

}  // namespace fakenpu
