#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/auth/authenticator.h"
#include "common/auth/discovery.h"
#include "common/net/certificates.h"
#include "common/rpc/link.h"
#include "common/server/component.h"
#include "common/server/flags.h"

namespace prometheus {
class Registry;
}

namespace slipway {

// The settings that every server has.
struct HostOptions {
  // The executable's name.
  std::string program;
  // Empty for none.
  std::string grpc_listen;
  std::string metrics_listen;
  std::string data_dir;
  std::string token_file;
  std::string tokens_file;
  std::string oidc_issuer;
  std::string oidc_audience;
  std::string oidc_client_id;
  std::vector<std::string> oidc_scopes;
  std::string oidc_jwks;
  std::string oidc_ca_file;
  std::string oidc_user_claim = "sub";
  std::string oidc_groups_claim = "groups";
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string tls_ca_file;
  bool tls_mutual = false;
  int max_calls = 1024;
  int max_streams = 16384;
  int max_buffered_bytes = 64 << 20;
  bool allow_anonymous = false;
  bool allow_anonymous_off_loopback = false;
  std::string anonymous_user = "anonymous";
  std::string anonymous_namespace = "default";
  std::string log_level = "info";
  std::string log_format = "auto";
  // Zero for never.
  absl::Duration idle_exit;
  // The file of --config, and whatever else the program's components keep outside `data_dir`.
  std::vector<std::string> other_private_paths;

  void AddTo(Flags& flags);
  // What no tenant's job may read.
  std::vector<std::string> PrivatePaths() const;
  // Whether anyone but the holder of the root token can call.
  bool HasUsers() const { return !tokens_file.empty() || allow_anonymous; }
  // Each of these defaults to the other.
  std::string OidcClientId() const;
  std::string OidcAudience() const;
};

// What a server process gives its components: a gRPC server with health and reflection, access
// control, TLS, /metrics, and an orderly end on SIGTERM or SIGINT.
class Host {
 public:
  virtual ~Host() = default;

  // With `data_dir` made absolute.
  virtual const HostOptions& options() const = 0;
  virtual const Authenticator& authenticator() const = 0;
  virtual prometheus::Registry& metrics() = 0;

  // As Identities::provider.
  virtual absl::StatusOr<ProviderMetadata> oidc_provider() const = 0;

  // For a component's own listener. Null if there is no TLS to serve.
  virtual const Certificates* certificates() const = 0;

  // A link to the server at `address`, or with an empty one to this process's own services.
  virtual Link LinkTo(const std::string& address) = 0;

  // What this process's services offer each other over such a link.
  virtual DirectCalls& direct_calls() = 0;

  // Refuses a listening address that is malformed, or would let in anonymous callers from other
  // machines without the setting for that. `flag` names it in the error.
  virtual absl::Status CheckListenAddress(const std::string& flag,
                                          const std::string& address) const = 0;

  // Takes the result of a component's factory.
  virtual absl::Status Add(absl::StatusOr<std::unique_ptr<Component>> component) = 0;
};

// The whole of a server's main(), once its flags are parsed: lets `assemble` add the components,
// serves until told to end, and returns the exit code. While it serves, its addresses are in the
// data directory (see endpoints.h). Call it before any thread starts.
int RunHost(HostOptions options, const std::function<absl::Status(Host&)>& assemble);

}  // namespace slipway
