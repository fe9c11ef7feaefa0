#pragma once

#include "services/experiment/model/record.pb.h"
#include "services/experiment/templates/environments.h"
#include "services/experiment/templates/filling.h"
#include "services/experiment/templates/templates.h"

namespace slipway::experiment {

// From a template and its values to a spec, and back. Thread-safe.
class Forms {
 public:
  Forms(Templates& templates, Environments& environments, SpecChecker& checker)
      : templates_(templates), environments_(environments), checker_(checker) {}

  // A form that has been filled in and shown to the validator.
  struct Checked {
    v1::Template definition;
    v1::Target target;
    // Its violations include the validator's.
    Filling filling;
    // Normalised. Empty if the validator refused it; with stand-ins if a value was refused.
    v1::ExperimentSpec spec;
    Violations warnings;
  };

  absl::StatusOr<v1::PreviewTemplateResponse> Preview(const Caller& caller, const Form& form);
  absl::StatusOr<v1::MatchTemplateResponse> Match(const Caller& caller,
                                                  const v1::MatchTemplateRequest& request);

  // What to create for a submit. Violations are INVALID_ARGUMENT.
  absl::StatusOr<Checked> Accept(const Caller& caller, const v1::SubmitTemplateRequest& request);

  // Changes `spec`, which is that of `original`, in just the fields that `changes` bear on, so that
  // overrides and updates last. The result's own spec is what the template alone would give.
  absl::StatusOr<Checked> Refill(const Caller& caller, const Record& original,
                                 const Params& changes, v1::ExperimentSpec& spec);

 private:
  absl::StatusOr<Checked> Check(const Caller& caller, v1::Template definition, const Form& form);
  absl::Status Judge(const Caller& caller, const Form& form, Checked& checked);
  // The paths at which the form's spec differs from `spec`.
  absl::StatusOr<std::vector<std::string>> Compare(const Caller& caller, Checked checked,
                                                   const Form& form,
                                                   const v1::ExperimentSpec& spec);

  Templates& templates_;
  Environments& environments_;
  SpecChecker& checker_;
};

}  // namespace slipway::experiment
