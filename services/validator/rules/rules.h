#pragma once

#include <string>

#include "absl/types/span.h"
#include "services/validator/tree/report.h"
#include "slipway/v1/spec.pb.h"

// The rules of a spec. Each reports all that is wrong with its part; a Normalise function also
// fills in its defaults and usual spellings.
namespace slipway::validator {

// All of them.
void NormaliseSpec(v1::ExperimentSpec& spec, const std::string& default_namespace, Report& report);

void NormaliseRoles(v1::ExperimentSpec& spec, Report& report);
void NormaliseResources(std::string& resources, const std::string& path, Report& report);
// After the resources.
void NormaliseRunPolicy(v1::ExperimentSpec& spec, Report& report);
void NormaliseKubernetes(v1::KubernetesOptions& options, const std::string& path, Report& report);
void NormaliseAffinity(v1::Affinity& affinity, const std::string& path, Report& report);
void CheckVolumes(const v1::ExperimentSpec& spec, Report& report);
void NormaliseCode(v1::ExperimentSpec& spec, Report& report);
void NormaliseStorage(v1::ExperimentSpec& spec, Report& report);
void NormaliseSweep(v1::ExperimentSpec& spec, Report& report);
void CheckCommands(const v1::ExperimentSpec& spec, Report& report);
// After all others, and only if they have refused nothing.
void WarnOfMissingLauncher(const v1::ExperimentSpec& spec, Report& report);
void CheckVariables(const v1::ExperimentSpec& spec, Report& report);

// Gives `word`, if it is set, the letter case of its choice.
void NormaliseChoice(std::string& word, absl::Span<const absl::string_view> choices,
                     const std::string& path, Report& report);

// What is wrong with a quantity of bytes, as the rest of a sentence about it. Empty if nothing.
std::string ByteQuantityProblem(const std::string& quantity);

}  // namespace slipway::validator
