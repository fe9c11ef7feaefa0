#include "services/submitter/backends/kubernetes/render/names.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr size_t kMaxLabel = 63;
// What is left of a host name after an id (14), an attempt (10), an index (5) and three dashes.
constexpr size_t kMaxRoleInName = 31;
constexpr size_t kHashDigits = 8;

// FNV-1a. Names outlive a process, so the hash must be the same in every build.
uint32_t StableHash(absl::string_view text) {
  uint32_t hash = 2166136261U;
  for (const unsigned char character : text) hash = (hash ^ character) * 16777619U;
  return hash;
}

bool Fits(const std::string& text, size_t max_size) {
  const auto allowed = [](char letter) { return absl::ascii_isalnum(letter) || letter == '-'; };
  return !text.empty() && text.size() <= max_size && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, allowed);
}

}  // namespace

std::string AttemptName(const AttemptKey& key) {
  return absl::StrCat(key.experiment_id, "-", key.attempt);
}

std::string RoleInName(absl::string_view role) {
  std::string name = absl::AsciiStrToLower(role);
  if (Fits(name, kMaxRoleInName)) return name;
  const uint32_t hash = StableHash(name);
  std::erase_if(name, [](char character) { return !absl::ascii_isalnum(character); });
  name.resize(std::min(name.size(), kMaxRoleInName - kHashDigits));
  return absl::StrCat(name, absl::Hex(hash, absl::kZeroPad8));
}

std::string RoleInLabel(absl::string_view role) {
  const std::string label = absl::AsciiStrToLower(role);
  return Fits(label, kMaxLabel) ? label : RoleInName(role);
}

}  // namespace slipway::submitter::kubernetes
