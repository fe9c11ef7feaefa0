#pragma once

#include <cstddef>
#include <string>

#include "services/validator/tree/report.h"

namespace slipway::validator {

// The kinds of name that a spec holds. Most are Kubernetes'.
enum class NameKind {
  kDnsLabel,
  kDnsSubdomain,
  kLabelKey,
  kLabelValue,
  kSecretKey,
  kImage,
  kRole,
  kGitReference,
  // Any one line of text.
  kFree,
};

bool IsName(NameKind kind, const std::string& text);

// Refuses `text`, saying what such a name is made of, unless it is one.
bool CheckName(NameKind kind, const std::string& text, const std::string& path, Report& report);

// The same for a field that may be left out.
void CheckNameIfSet(NameKind kind, const std::string& text, const std::string& path,
                    Report& report);

}  // namespace slipway::validator
