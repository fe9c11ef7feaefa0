#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace slipway {

// Who made a call.
struct Caller {
  std::string user;
  // If not empty, the only namespace that the caller may see or use.
  std::string only_namespace;
  // May call the internal services.
  bool trusted = false;

  bool MaySee(absl::string_view name_space) const {
    return only_namespace.empty() || only_namespace == name_space;
  }

  // The namespace to confine a call to, given the one it asks for (empty: all of them).
  absl::StatusOr<std::string> Confine(const std::string& name_space) const;
};

// Turns credentials into a Caller. Thread-safe.
class Authenticator {
 public:
  // With `anonymous`, a call with no credentials acts as that caller.
  Authenticator(std::string token, std::optional<Caller> anonymous)
      : token_(std::move(token)), anonymous_(std::move(anonymous)) {}

  // `authorization` is the value of that header, or empty.
  absl::StatusOr<Caller> Authenticate(absl::string_view authorization) const;

 private:
  std::string token_;
  std::optional<Caller> anonymous_;
};

}  // namespace slipway
