#include "services/experiment/templates/forms.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/strip.h"
#include "common/yaml/documents.h"
#include "services/experiment/templates/inference.h"
#include "services/experiment/templates/placeholders.h"

namespace slipway::experiment {
namespace {

namespace util = google::protobuf::util;

Tree WithoutCredentials(Tree tree) {
  for (const Leaf& leaf : Leaves(tree)) {
    if (IsCredential(leaf.path)) leaf.value->set_null_value({});
  }
  RemoveNulls(tree);
  return tree;
}

absl::StatusOr<v1::ExperimentSpec> ToSpec(const Tree& tree) {
  v1::ExperimentSpec spec;
  if (util::JsonStringToMessage(ToJson(tree), &spec).ok()) return spec;
  return absl::InternalError("a filled-in template is not a spec");
}

// Through the message if it fits one, so that the fields keep their usual order as one types.
absl::StatusOr<std::string> ToYaml(const Tree& tree) {
  const absl::StatusOr<v1::ExperimentSpec> spec = ToSpec(tree);
  const google::protobuf::Message* message = &tree;
  if (spec.ok()) message = &*spec;
  ASSIGN_OR_RETURN(std::string text, ToDocument(*message, Format::kYaml, {.omit_defaults = true}));
  return text.erase(0, text.find('\n') + 1);  // The line "---".
}

template <typename From, typename To>
void CopyForm(const From& from, To& to) {
  to.set_name(from.name());
  *to.mutable_params() = from.params();
  to.set_experiment_name(from.experiment_name());
  to.set_namespace_(from.namespace_());
  *to.mutable_tags() = from.tags();
  to.set_target(from.target());
}

Form FormOf(const v1::Meta& meta, const std::string& name, Params params) {
  Form form;
  form.set_name(name);
  *form.mutable_params() = std::move(params);
  form.set_experiment_name(meta.name());
  form.set_namespace_(meta.namespace_());
  *form.mutable_tags() = meta.tags();
  form.set_target(meta.target());
  return form;
}

}  // namespace

absl::Status Forms::Judge(const Caller& caller, const Form& form, Checked& checked) {
  Filling& filling = checked.filling = Fill(checked.definition, form, checked.target);
  v1::ValidateSpecRequest request;
  request.set_text(ToJson(filling.spec));
  *request.mutable_overrides() = form.overrides();
  request.set_default_namespace(caller.DefaultNamespace());
  request.set_keep_credentials(true);
  ASSIGN_OR_RETURN(v1::ValidateSpecResponse verdict, checker_.Judge(request));
  for (const v1::Violation& violation : verdict.violations()) {
    v1::ParameterViolation blamed = filling.Blame(violation);
    if (!filling.refused.contains(blamed.parameter())) filling.violations.Add(std::move(blamed));
  }
  checked.spec = std::move(*verdict.mutable_spec());
  checked.warnings.Clear();
  // Their lines are those of a text that nobody has seen.
  for (const v1::Violation& warning : verdict.warnings()) {
    checked.warnings.Add(MakeViolation(warning.field(), warning.description()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Forms::Checked> Forms::Check(const Caller& caller, v1::Template definition,
                                            const Form& form) {
  Checked checked{.definition = std::move(definition)};
  ASSIGN_OR_RETURN(checked.target, templates_.TargetOf(checked.definition, form.target()));
  RETURN_IF_ERROR(Judge(caller, form, checked));
  // A parameter or an override may have chosen another target.
  if (const std::string name = checked.spec.meta().target();
      !name.empty() && name != checked.target.name()) {
    ASSIGN_OR_RETURN(checked.target, templates_.TargetOf(checked.definition, name));
    RETURN_IF_ERROR(Judge(caller, form, checked));
  }
  return checked;
}

absl::StatusOr<v1::PreviewTemplateResponse> Forms::Preview(const Caller& caller, const Form& form) {
  ASSIGN_OR_RETURN(v1::Template definition, templates_.Find(form.name()));
  ASSIGN_OR_RETURN(const Checked checked, Check(caller, std::move(definition), form));
  const Filling& filling = checked.filling;
  v1::PreviewTemplateResponse response;
  *response.mutable_params() = filling.params;
  Findings& violations = *response.mutable_violations() = filling.violations;

  v1::Experiment draft;
  *draft.mutable_warnings() = checked.warnings;
  *draft.mutable_spec()->mutable_environment() = checked.spec.environment();
  if (absl::Status found = environments_.Resolve(draft); absl::IsInvalidArgument(found)) {
    violations.Add(filling.Blame(MakeViolation(
        "environment.name", absl::StripPrefix(found.message(), "environment.name: "))));
  } else if (!found.ok()) {
    return found;
  }
  const absl::Status allowed =
      caller.Require(UserRole::kSubmitter, checked.spec.meta().namespace_());
  if (checked.spec.has_meta() && !allowed.ok()) {
    violations.Add(filling.Blame(MakeViolation("meta.namespace", allowed.message())));
  }
  for (const v1::Violation& warning : draft.warnings()) {
    *response.add_warnings() = filling.Blame(warning);
  }

  const Tree shown = WithoutCredentials(
      violations.empty()
          ? ToTree(checked.spec)
          : Fill(checked.definition, form, checked.target, Refused::kLeaveEmpty).spec);
  if (violations.empty()) {
    ASSIGN_OR_RETURN(*response.mutable_spec(), ToSpec(shown));
  }
  ASSIGN_OR_RETURN(const std::string yaml, ToYaml(shown));
  response.set_text(Marker(checked.definition, filling.params) + yaml);
  return response;
}

absl::StatusOr<Forms::Checked> Forms::Accept(const Caller& caller,
                                             const v1::SubmitTemplateRequest& request) {
  Form form;
  CopyForm(request, form);
  *form.mutable_overrides() = request.overrides();
  ASSIGN_OR_RETURN(v1::Template definition, templates_.Find(form.name()));
  ASSIGN_OR_RETURN(Checked checked, Check(caller, std::move(definition), form));
  // Going on would run the job without the directories or the size that it ought to have.
  const auto& parameters = checked.definition.parameters();
  if (checked.target.backend().empty() && !checked.target.outage().empty() &&
      std::ranges::count(parameters, std::string(kPreset), &v1::Parameter::type) > 0) {
    return absl::UnavailableError(absl::StrCat("the storage and presets of target \"",
                                               checked.target.name(),
                                               "\" are not known yet: ", checked.target.outage()));
  }
  if (!checked.filling.violations.empty()) return ToStatus(checked.filling.violations);
  return checked;
}

absl::StatusOr<Forms::Checked> Forms::Refill(const Caller& caller, const Record& original,
                                             const Params& changes, v1::ExperimentSpec& spec) {
  const v1::TemplateOrigin& origin = original.experiment().template_();
  Checked before;
  if (origin.name().empty()) {
    return BadRequest("params",
                      absl::StrCat(original.experiment().id(),
                                   " was not made from a template; use overrides (--set)"));
  }
  if (original.definition().empty()) {
    ASSIGN_OR_RETURN(before.definition, templates_.Find(origin.name()));
  } else if (!before.definition.ParseFromString(original.definition())) {
    return absl::DataLossError("the experiment's stored template is unreadable");
  }
  ASSIGN_OR_RETURN(before.target, templates_.TargetOf({}, original.target()));
  Checked after = before;
  Form form;
  *form.mutable_params() = origin.params();
  RETURN_IF_ERROR(Judge(caller, form, before));
  for (const auto& [name, value] : changes) (*form.mutable_params())[name] = value;
  RETURN_IF_ERROR(Judge(caller, form, after));

  // A value that stays need not be valid still, as when its preset has gone.
  Findings violations;
  for (const v1::ParameterViolation& violation : after.filling.violations) {
    const std::string& name = violation.parameter();
    const auto old = origin.params().find(name);
    const bool stays = !changes.contains(name) ||
                       (old != origin.params().end() && old->second == changes.at(name));
    if (!stays || !before.filling.refused.contains(name)) *violations.Add() = violation;
  }
  if (!violations.empty()) return ToStatus(violations);
  Tree tree = ToTree(spec);
  ApplyChanges(ToTree(before.spec), ToTree(after.spec), tree);
  ASSIGN_OR_RETURN(spec, ToSpec(tree));
  return after;
}

absl::StatusOr<std::vector<std::string>> Forms::Compare(const Caller& caller, Checked checked,
                                                        const Form& form,
                                                        const v1::ExperimentSpec& spec) {
  RETURN_IF_ERROR(Judge(caller, form, checked));
  if (checked.spec.has_meta()) {
    return Differences(WithoutCredentials(ToTree(checked.spec)), WithoutCredentials(ToTree(spec)));
  }
  std::vector<std::string> paths;
  for (const auto& violation : checked.filling.violations) paths.push_back(violation.field());
  return paths;
}

absl::StatusOr<v1::MatchTemplateResponse> Forms::Match(const Caller& caller,
                                                       const v1::MatchTemplateRequest& request) {
  v1::ValidateSpecRequest validation;
  if (request.has_spec()) *validation.mutable_spec() = request.spec();
  if (request.has_text()) validation.set_text(request.text());
  validation.set_default_namespace(caller.DefaultNamespace());
  ASSIGN_OR_RETURN(const v1::ValidateSpecResponse verdict, checker_.Judge(validation));
  const v1::ExperimentSpec& spec = verdict.spec();
  v1::MatchTemplateResponse best;
  if (!verdict.has_spec() || !checker_.ResolveTarget(spec.meta().target()).ok()) return best;
  ASSIGN_OR_RETURN(const v1::Target target, templates_.TargetOf({}, spec.meta().target()));

  // Keeps the attempt if it is the best so far, and says whether it is exact.
  const auto attempt = [&](const v1::Template& definition, const Params& known,
                           bool must_be_exact) -> absl::StatusOr<bool> {
    Params params = InferParams(definition, spec, target);
    for (const v1::Parameter& parameter : definition.parameters()) {
      if (known.contains(parameter.name())) params[parameter.name()] = known.at(parameter.name());
    }
    const Form form = FormOf(spec.meta(), definition.name(), std::move(params));
    ASSIGN_OR_RETURN(const auto paths, Compare(caller, {definition, target}, form, spec));
    if (must_be_exact && !paths.empty()) return false;
    if (best.name().empty() || std::ssize(paths) < best.differences_size()) {
      CopyForm(form, best);
      best.mutable_differences()->Assign(paths.begin(), paths.end());
    }
    return paths.empty();
  };

  const Form marker = ReadMarker(request.text());
  if (const auto named = templates_.Find(marker.name()); named.ok() && MayMatch(*named, spec)) {
    RETURN_IF_ERROR(attempt(*named, marker.params(), /*must_be_exact=*/false).status());
    RETURN_IF_ERROR(attempt(*named, {}, /*must_be_exact=*/false).status());
    return best;
  }
  RETURN_IF_ERROR(templates_.Search([&](const v1::Template& definition) {
    return MayMatch(definition, spec) ? attempt(definition, {}, /*must_be_exact=*/true) : false;
  }));
  return best;
}

}  // namespace slipway::experiment
