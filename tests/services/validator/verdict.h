#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "services/validator/public/validate.h"

namespace slipway::validator {

// The least that is valid. Further top-level keys can be appended.
inline const std::string kSpec =
    "meta: {name: a, framework: PyTorch, cmd: run}\n"
    "spec: {Worker: {}}\n";

v1::ValidateSpecResponse Check(const std::string& text,
                               const std::vector<std::string>& overrides = {});

// The normal form. Fails the test if there are violations, or if the normal form is not its own.
v1::ExperimentSpec Accepted(const v1::ValidateSpecResponse& response);
v1::ExperimentSpec Accepted(const std::string& text,
                            const std::vector<std::string>& overrides = {});

// One line for each, as the CLI prints them.
std::vector<std::string> Violations(const v1::ValidateSpecResponse& response);
std::vector<std::string> Warnings(const v1::ValidateSpecResponse& response);

// Matchers of a response: its one violation, or its one warning and no violation, holds `words`.
testing::Matcher<v1::ValidateSpecResponse> IsRefused(const std::string& words);
testing::Matcher<v1::ValidateSpecResponse> IsWarned(const std::string& words);

testing::Matcher<v1::ExperimentSpec> SameAs(const v1::ExperimentSpec& spec);

}  // namespace slipway::validator

namespace slipway::v1 {

void PrintTo(const ValidateSpecResponse& response, std::ostream* out);
void PrintTo(const ExperimentSpec& spec, std::ostream* out);

}  // namespace slipway::v1
