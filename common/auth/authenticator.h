#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace grpc {
class ServerContextBase;
}

namespace slipway {

struct Trace;

// Each includes those before it.
enum class UserRole { kNone, kViewer, kSubmitter, kAdmin };

// "viewer" for kViewer.
absl::string_view RoleWord(UserRole role);

// By namespace.
using UserRoles = std::map<std::string, UserRole>;
inline constexpr char kEveryNamespace[] = "*";

// The holder of the root token.
inline constexpr char kRootUser[] = "admin";

// Who made a call.
struct Caller {
  std::string user;
  UserRoles roles;
  // Holds the root token, and so may call the internal services.
  bool trusted = false;
  absl::Time expires = absl::InfiniteFuture();

  UserRole RoleIn(const std::string& name_space) const;
  // The highest in any namespace.
  UserRole HighestRole() const;

  bool MaySee(const std::string& name_space) const {
    return RoleIn(name_space) >= UserRole::kViewer;
  }
  bool IsServerAdmin() const { return RoleIn(kEveryNamespace) == UserRole::kAdmin; }

  // PERMISSION_DENIED, saying what the caller has instead.
  absl::Status Require(UserRole role, const std::string& name_space) const;

  // The namespaces that a list or a watch may show, given the one that it asks for. Empty, in
  // either, means all of them.
  absl::StatusOr<std::vector<std::string>> Confine(const std::string& name_space) const;

  // For a spec that names none: the one namespace that the caller may submit to. Otherwise empty.
  std::string DefaultNamespace() const;
};

// What a handler learns its caller from; see common/rpc/caller.h. Thread-safe.
class Authenticator {
 public:
  virtual ~Authenticator() = default;

  // Or why the call is refused.
  virtual absl::StatusOr<Caller> CallerOf(const grpc::ServerContextBase& context) const = 0;

  // For a handler of gRPC's asynchronous API, for which Trace::Current() is empty.
  virtual Trace TraceOf(const grpc::ServerContextBase& context) const = 0;
};

// The answer to a call with no credentials.
absl::Status MissingToken();

}  // namespace slipway
