#include "common/spec/names.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "slipway/v1/sweep_service.pb.h"

namespace slipway {

bool IsTerminal(v1::Phase phase) {
  return phase == v1::PHASE_SUCCEEDED || phase == v1::PHASE_FAILED || phase == v1::PHASE_CANCELLED;
}

std::string PhaseWord(v1::Phase phase) {
  const absl::string_view name = absl::StripPrefix(v1::Phase_Name(phase), "PHASE_");
  if (name.empty()) return "Unknown";
  return absl::StrCat(name.substr(0, 1), absl::AsciiStrToLower(name.substr(1)));
}

std::string ReasonWord(v1::Reason reason) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Reason_Name(reason), "REASON_"));
}

std::string TrialStateWord(v1::TrialState state) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::TrialState_Name(state), "TRIAL_STATE_"));
}

bool CouldBeNamespace(absl::string_view name) {
  constexpr size_t kLongest = 63;
  return !name.empty() && name.size() <= kLongest &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == absl::string_view::npos;
}

std::string ReplicaName(absl::string_view role, int index) {
  return absl::StrCat(absl::AsciiStrToLower(role), "-", index);
}

bool IsResourceName(absl::string_view name) {
  constexpr size_t kMaxBytes = 63;
  return !name.empty() && name.size() <= kMaxBytes && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, [](char byte) {
           return absl::ascii_isalnum(byte) || byte == '-' || byte == '_' || byte == '.';
         });
}

}  // namespace slipway
