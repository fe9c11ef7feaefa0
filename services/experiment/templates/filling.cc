#include "services/experiment/templates/filling.h"

#include <algorithm>
#include <map>

#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/text.h"
#include "common/spec/violations.h"
#include "google/rpc/error_details.pb.h"
#include "services/experiment/templates/built_in.h"
#include "services/experiment/templates/placeholders.h"
#include "services/experiment/templates/role_parameters.h"

namespace slipway::experiment {
namespace {

constexpr size_t kMaxFilledBytes = 1 << 20;
constexpr size_t kMaxUnknownNamed = 20;

class Filler {
 public:
  Filler(const v1::Template& definition, const Form& form, const v1::Target& target,
         Refused refused)
      : original_(definition),
        definition_(ForTarget(definition, target)),
        placeholders_(definition_),
        form_(form),
        target_(target),
        refused_(refused) {}

  Filling Run() && {
    filling_.spec = definition_.spec();
    for (const v1::Parameter& parameter : definition_.parameters()) Read(parameter);
    RefuseUnknown();
    for (Blank& blank : placeholders_.BlanksOf(filling_.spec)) FillIn(blank);
    RemoveNulls(filling_.spec);
    for (const v1::Parameter& parameter : definition_.parameters()) {
      if (parameter.generated()) ApplyToRole(parameter);
    }
    if (definition_.built_in()) RemoveEmptyRoles();
    SetIdentity(MakeBranch(filling_.spec, "meta"));
    return std::move(filling_);
  }

 private:
  void Refuse(const std::string& parameter, const std::string& field, absl::string_view why) {
    v1::ParameterViolation& violation = *filling_.violations.Add();
    violation.set_parameter(parameter);
    violation.set_field(field);
    violation.set_description(std::string(why));
    if (!parameter.empty()) filling_.refused.insert(parameter);
  }

  void Read(const v1::Parameter& parameter) {
    const std::string& name = parameter.name();
    const auto given = form_.params().find(name);
    const bool is_empty = given == form_.params().end() || given->second.empty();
    const bool is_unset = given == form_.params().end() || (is_empty && EmptyIsUnset(parameter));
    const std::string& value = is_unset ? parameter.default_() : given->second;
    filling_.params[name] = value;
    const absl::StatusOr<std::string> text = parameter.required() && is_empty
                                                 ? absl::InvalidArgumentError("is required")
                                                 : ReadValue(parameter, value, target_);
    if (!text.ok()) Refuse(name, "params." + name, text.status().message());
    texts_[name] = text.value_or(refused_ == Refused::kStandIn ? StandIn(parameter) : "");
  }

  void RefuseUnknown() {
    std::set<std::string> unknown;
    for (const auto& [name, value] : form_.params()) {
      if (placeholders_.Find(name) == nullptr) unknown.insert(name);
      if (unknown.size() == kMaxUnknownNamed) break;
    }
    const auto word = [](std::string* out, const v1::Parameter& one) { *out += one.name(); };
    const std::string known = absl::StrJoin(definition_.parameters(), ", ", word);
    for (const std::string& name : unknown) {
      const std::string shown = Abridge(name, 200);
      if (std::ranges::count(original_.parameters(), name, &v1::Parameter::name) > 0) {
        Refuse(shown, "params." + shown,
               absl::StrCat("needs storage, and target \"", target_.name(),
                            "\" has none; leave it out, or ask an admin to set one up"));
      } else {
        Refuse(shown, "params." + shown,
               absl::StrCat("is not a parameter of ", definition_.name(), ", which has ",
                            known.empty() ? "none" : Abridge(known, 400)));
      }
    }
  }

  void FillIn(Blank& blank) {
    const std::string& path = blank.leaf.path;
    std::string joined;
    for (Piece& piece : blank.pieces) {
      if (bytes_ > kMaxFilledBytes) return;
      if (!piece.parameter.empty()) {
        piece.text = texts_[piece.parameter];
        filling_.uses.push_back({path, piece.parameter, Abridge(piece.text, 80)});
        if (IsCredential(path)) filling_.params.erase(piece.parameter);
      }
      joined += piece.text;
      bytes_ += piece.text.size();
      if (bytes_ > kMaxFilledBytes) {
        return Refuse(piece.parameter, path, "makes the spec larger than its limit of 1 MiB");
      }
    }
    blank.leaf.value->set_string_value(joined);
    if (blank.is_whole()) {
      const v1::Parameter* parameter = placeholders_.Find(blank.pieces[0].parameter);
      const bool is_unset = joined.empty() && parameter != nullptr && EmptyIsUnset(*parameter);
      if (is_unset && !path.ends_with(']')) blank.leaf.value->set_null_value({});
    } else if (blank.leaf.is_shell) {
      const absl::StatusOr<std::string> command = FillCommand(blank.pieces);
      blank.leaf.value->set_string_value(command.value_or("false"));
      if (command.ok()) return;
      const absl::string_view why = command.status().message();
      const auto named = std::ranges::find_if(blank.pieces, [why](const Piece& piece) {
        return absl::StrContains(why, absl::StrCat("{{", piece.parameter, "}}"));
      });
      Refuse(named == blank.pieces.end() ? "" : named->parameter, path, why);
    }
  }

  void ApplyToRole(const v1::Parameter& parameter) {
    const std::string& text = texts_[parameter.name()];
    if (text == parameter.default_() || filling_.refused.contains(parameter.name())) return;
    ApplyRoleParameter(parameter, text, filling_.spec);
    filling_.uses.push_back({FieldOfRoleParameter(parameter), parameter.name(), Abridge(text, 80)});
  }

  // A role with a count of 0 leaves no trace in the spec, and needs no values.
  void RemoveEmptyRoles() {
    Tree& roles = MakeBranch(filling_.spec, "spec");
    for (const std::string& role : SortedKeys(roles)) {
      if (TextAt(Branch(roles, role), "replicas") != "0") continue;
      roles.mutable_fields()->erase(role);
      for (const Filling::Use& use : filling_.uses) {
        if (!use.path.starts_with("spec." + role + ".")) continue;
        Findings& all = filling_.violations;
        const auto found =
            std::ranges::find(all, use.parameter, &v1::ParameterViolation::parameter);
        if (found != all.end()) all.erase(found);
      }
    }
  }

  void SetIdentity(Tree& meta) {
    const auto set = [&](const std::string& key, const std::string& value) {
      if (value.empty()) return;
      SetText(meta, key, value);
      std::erase_if(filling_.uses,
                    [&](const Filling::Use& use) { return use.path == "meta." + key; });
    };
    if (TextAt(meta, "name").empty()) SetText(meta, "name", definition_.name());
    set("name", form_.experiment_name());
    set("namespace", form_.namespace_());
    set("target", form_.target());
    for (const std::string& tag : form_.tags()) {
      (*meta.mutable_fields())["tags"].mutable_list_value()->add_values()->set_string_value(tag);
    }
  }

  const v1::Template& original_;
  const v1::Template definition_;
  const Placeholders placeholders_;
  const Form& form_;
  const v1::Target& target_;
  const Refused refused_;
  // Parameter to what it puts into the spec.
  std::map<std::string, std::string> texts_;
  size_t bytes_ = 0;
  Filling filling_;
};

}  // namespace

v1::Template ForTarget(v1::Template definition, const v1::Target& target) {
  if (definition.built_in()) FitStorage(target, definition);
  for (v1::Parameter& parameter : *definition.mutable_parameters()) {
    if (parameter.type() != kPreset || target.presets().empty()) continue;
    if (parameter.default_().empty()) parameter.set_default_(target.presets(0).name());
    for (const v1::ResourcePreset& preset : target.presets()) {
      v1::Choice& choice = *parameter.add_choices();
      choice.set_value(preset.name());
      choice.set_title(preset.title().empty() ? preset.name() : preset.title());
    }
  }
  return definition;
}

Filling Fill(const v1::Template& definition, const Form& form, const v1::Target& target,
             Refused refused) {
  return Filler(definition, form, target, refused).Run();
}

v1::ParameterViolation Filling::Blame(const v1::Violation& violation) const {
  v1::ParameterViolation blamed;
  blamed.set_field(violation.field());
  blamed.set_description(violation.description());
  const std::string field = FoldPath(violation.field());
  int best = -1;
  for (const Use& use : uses) {
    if (FoldPath(use.path) != field) continue;
    // Of several in one field, a description quotes the one at fault.
    const bool is_quoted = absl::StrContains(violation.description(), use.text);
    const int score = is_quoted ? static_cast<int>(use.text.size()) : 0;
    if (score > best) blamed.set_parameter(use.parameter);
    best = std::max(best, score);
  }
  return blamed;
}

absl::Status Filling::Blame(const absl::Status& status) const {
  const auto payload = status.GetPayload("type.googleapis.com/google.rpc.BadRequest");
  google::rpc::BadRequest details;
  if (!payload || !details.ParseFromString(std::string(*payload))) return status;
  Findings blamed;
  for (const auto& detail : details.field_violations()) {
    blamed.Add(Blame(MakeViolation(detail.field(), detail.description())));
  }
  return blamed.empty() ? status : ToStatus(blamed);
}

absl::Status ToStatus(const Findings& violations) {
  Violations plain;
  for (const v1::ParameterViolation& violation : violations) {
    const std::string own = "params." + violation.parameter();
    if (violation.parameter().empty() || violation.field() == own) {
      plain.Add(MakeViolation(violation.field(), violation.description()));
    } else {
      plain.Add(MakeViolation(
          own, absl::StrCat(violation.description(), " (in ", violation.field(), ")")));
    }
  }
  return BadRequest(plain);
}

}  // namespace slipway::experiment
