#include "services/experiment/templates/inference.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/spec/resources.h"
#include "common/yaml/documents.h"
#include "services/experiment/templates/placeholders.h"
#include "services/experiment/templates/role_parameters.h"

namespace slipway::experiment {
namespace {

constexpr absl::string_view kMarker = "# slipway-template: ";

std::string Unquote(absl::string_view word) {
  if (word.size() > 1 && word.front() == '\'' && word.back() == '\'') {
    word = word.substr(1, word.size() - 2);
  }
  return absl::StrReplaceAll(word, {{R"('\'')", "'"}});
}

// Reads the values out of `text`, each up to the template's next words.
void ReadPieces(const Blank& blank, absl::string_view text, Params& params) {
  for (size_t i = 0; i < blank.pieces.size(); ++i) {
    const Piece& piece = blank.pieces[i];
    if (piece.parameter.empty()) {
      if (!absl::ConsumePrefix(&text, piece.text)) return;
      continue;
    }
    size_t end = text.size();
    if (i + 1 < blank.pieces.size()) {
      const std::string& next = blank.pieces[i + 1].text;
      end = i + 2 == blank.pieces.size() ? text.rfind(next) : text.find(next);
    }
    if (end == absl::string_view::npos) return;
    const absl::string_view value = text.substr(0, end);
    params.insert({piece.parameter, blank.leaf.is_shell ? Unquote(value) : std::string(value)});
    text.remove_prefix(end);
  }
}

std::string PresetFor(const std::string& resources, const v1::Target& target) {
  for (const v1::ResourcePreset& preset : target.presets()) {
    const absl::StatusOr<Resources> parsed = Resources::Parse(preset.resources());
    if (parsed.ok() && parsed->ToString() == resources) return preset.name();
  }
  return resources;
}

}  // namespace

std::string Marker(const v1::Template& definition, const Params& params) {
  Form form;
  form.set_name(definition.name());
  Tree spec = definition.spec();
  for (const Blank& blank : Placeholders(definition).BlanksOf(spec)) {
    for (const Piece& piece : blank.pieces) {
      const auto value = params.find(piece.parameter);
      if (!blank.is_whole() && value != params.end()) form.mutable_params()->insert(*value);
    }
  }
  const std::string json =
      ToDocument(form, Format::kJson, {.one_line = true, .omit_defaults = true}).value_or("\n");
  // YAML ends a comment at the first three of these, and refuses the others.
  return absl::StrCat(kMarker, absl::StrReplaceAll(json, {{"\u0085", "\\u0085"},
                                                          {"\u2028", "\\u2028"},
                                                          {"\u2029", "\\u2029"},
                                                          {"\x7f", "\\u007f"},
                                                          {"\ufeff", "\\ufeff"}}));
}

Form ReadMarker(absl::string_view text) {
  Form form;
  absl::ConsumePrefix(&text, "\ufeff");
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, kMarker)) continue;
    if (!google::protobuf::util::JsonStringToMessage(std::string(line), &form).ok()) form.Clear();
    break;
  }
  return form;
}

bool MayMatch(const v1::Template& definition, const v1::ExperimentSpec& spec) {
  const std::string framework = TextAt(Branch(definition.spec(), "meta"), "framework");
  if (!absl::StrContains(framework, "{{") &&
      !absl::EqualsIgnoreCase(framework, spec.meta().framework())) {
    return false;
  }
  std::set<std::string> roles;
  for (const auto& [role, task] : Branch(definition.spec(), "spec").fields()) {
    roles.insert(FoldPath(role));
  }
  return std::ranges::all_of(
      spec.spec(), [&](const auto& task) { return roles.contains(FoldPath(task.first)); });
}

Params InferParams(const v1::Template& definition, const v1::ExperimentSpec& spec,
                   const v1::Target& target) {
  Tree actual = ToTree(spec);
  std::map<std::string, std::string> texts;
  for (const Leaf& leaf : Leaves(actual)) texts[FoldPath(leaf.path)] = TextOf(*leaf.value);

  v1::Template fitted = ForTarget(definition, target);
  const Placeholders placeholders(fitted);
  std::vector<Blank> blanks = placeholders.BlanksOf(*fitted.mutable_spec());
  std::ranges::stable_partition(blanks, &Blank::is_whole);
  Params params;
  for (const Blank& blank : blanks) {
    const std::string path = FoldPath(blank.leaf.path);
    const std::string& name = blank.pieces[0].parameter;
    const std::string role_count =
        absl::StrCat(absl::string_view(path).substr(0, path.rfind('.')), ".replicas");
    if (!blank.is_whole()) {
      ReadPieces(blank, texts[path], params);
    } else if (definition.built_in() && path.starts_with("spec.") && texts[role_count].empty()) {
      if (path == role_count) params[name] = std::string("0");
    } else {
      params.insert({name, texts[path]});
    }
  }
  for (const v1::Parameter& role : RoleParameters(actual)) {
    for (const v1::Parameter& parameter : fitted.parameters()) {
      if (parameter.generated() && absl::EqualsIgnoreCase(parameter.name(), role.name())) {
        params[parameter.name()] = role.default_();
      }
    }
  }
  for (auto& [name, value] : params) {
    if (placeholders.Find(name)->type() == kPreset) value = PresetFor(value, target);
  }
  return params;
}

}  // namespace slipway::experiment
