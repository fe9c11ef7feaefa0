#include "common/spec/frameworks/framework.h"

#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace slipway {

std::string Variable::ValueAt(int index) const {
  return index_offset ? absl::StrCat(prefix, index + *index_offset, suffix) : prefix;
}

const RoleRule* Framework::FindRole(absl::string_view role) const {
  for (const RoleRule& rule : roles) {
    if (absl::EqualsIgnoreCase(rule.name, role)) return &rule;
  }
  return nullptr;
}

absl::Span<const Framework* const> AllFrameworks() {
  static constexpr std::array kAll = {&kTensorFlow, &kPyTorch, &kJax, &kXGBoost, &kGeneric};
  return kAll;
}

const Framework* FindFramework(absl::string_view name) {
  for (const Framework* framework : AllFrameworks()) {
    if (absl::EqualsIgnoreCase(framework->name, name)) return framework;
  }
  return nullptr;
}

int FirstRank(absl::Span<const Peers> group, const Peers& self) {
  return CountReplicas(group.first(&self - group.data()));
}

int CountReplicas(absl::Span<const Peers> group) {
  int count = 0;
  for (const Peers& peers : group) count += static_cast<int>(peers.addresses.size());
  return count;
}

std::string JoinAddresses(const Peers& peers, absl::string_view quote) {
  return absl::StrJoin(peers.addresses, ",", [quote](std::string* out, const Address& address) {
    absl::StrAppend(out, quote, address.host, ":", address.port, quote);
  });
}

}  // namespace slipway
