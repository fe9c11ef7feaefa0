#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "common/auth/authenticator.h"
#include "common/spec/names.h"
#include "common/spec/violations.h"
#include "services/experiment/store/catalog_table.h"

// What the requests about secrets and about webhooks have in common.
namespace slipway::experiment {

// A namespace that is left out is as for a spec. The caller must have `role` in it.
absl::StatusOr<std::string> ResolveNamespace(const Caller& caller, const std::string& given,
                                             UserRole role);

template <typename Request>
absl::StatusOr<ScopedName> ResolveName(const Caller& caller, const Request& request,
                                       UserRole role) {
  ASSIGN_OR_RETURN(std::string name_space, ResolveNamespace(caller, request.namespace_(), role));
  if (!IsResourceName(request.name())) {
    return BadRequest("name", absl::StrCat("must be ", kResourceNameRule));
  }
  return ScopedName{std::move(name_space), request.name()};
}

// For its owner, and the admins of its namespace.
template <typename Shown>
absl::Status RequireOwnerOrAdmin(const Caller& caller, const Shown& shown) {
  if (caller.user == shown.owner() || caller.RoleIn(shown.namespace_()) == UserRole::kAdmin) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(absl::StrCat(shown.name(), " belongs to ", shown.owner(),
                                                  "; only they or an admin of \"",
                                                  shown.namespace_(), "\" may change it"));
}

// Adds one page of what the caller may see to `page`, and returns the next token.
template <typename Stored, typename Request, typename Shown>
absl::StatusOr<std::string> ListVisible(const CatalogTable<Stored>& table, const Caller& caller,
                                        const Request& request,
                                        google::protobuf::RepeatedPtrField<Shown>& page) {
  constexpr int kDefaultSize = 100;
  constexpr int kLargestSize = 1000;
  // An entry may be large, though what is shown of it is not.
  constexpr int kReadAtOnce = 64;
  if (request.page_size() < 0) return BadRequest("pageSize", "cannot be negative");
  const int size =
      request.page_size() == 0 ? kDefaultSize : std::min(request.page_size(), kLargestSize);
  std::string after;
  if (!absl::WebSafeBase64Unescape(request.page_token(), &after)) {
    return BadRequest("pageToken", "is not the nextPageToken of an earlier page");
  }
  ASSIGN_OR_RETURN(std::vector<std::string> visible, caller.Confine(request.namespace_()));
  if (visible.empty()) visible.emplace_back();
  for (const std::string& name_space : visible) {
    std::string from = std::max(after, name_space.empty() ? "" : ScopedName{name_space}.Key());
    for (bool has_more = true; has_more;) {
      ASSIGN_OR_RETURN(const std::vector<Stored> entries, table.List(from, kReadAtOnce));
      has_more = entries.size() == kReadAtOnce;
      for (const Stored& entry : entries) {
        if (!name_space.empty() && entry.shown().namespace_() != name_space) {
          has_more = false;
          break;
        }
        if (page.size() == size) return absl::WebSafeBase64Escape(after);
        *page.Add() = entry.shown();
        after = from = table.NameOf(entry).Key();
      }
    }
  }
  return "";
}

}  // namespace slipway::experiment
