#pragma once

#include <string>

#include "services/experiment/templates/filling.h"

// The way back from a spec to a form.
namespace slipway::experiment {

// The comment that begins a preview, with the values that cannot be read off the spec.
std::string Marker(const v1::Template& definition, const Params& params);

// The template's name and those values. Empty if `text` has no such comment.
Form ReadMarker(absl::string_view text);

// Whether the template has the framework and the roles of `spec`, so that a match is worth trying.
bool MayMatch(const v1::Template& definition, const v1::ExperimentSpec& spec);

// A guess at the values that fill the template to `spec`, which only filling it in can confirm.
Params InferParams(const v1::Template& definition, const v1::ExperimentSpec& spec,
                   const v1::Target& target);

}  // namespace slipway::experiment
