#include <cstdlib>

#include "common/base/files.h"
#include "common/server/host.h"

namespace slipway {

std::vector<std::string> HostOptions::PrivatePaths() const {
  std::vector<std::string> paths = other_private_paths;
  paths.insert(paths.end(), {data_dir, token_file, tokens_file, tls_key_file});
  for (const char* variable : {"KUBECONFIG", "PGPASSFILE", "PGSSLKEY"}) {
    if (const char* path = std::getenv(variable)) paths.emplace_back(path);
  }
  std::erase(paths, "");
  return paths;
}

std::string HostOptions::OidcClientId() const {
  if (!oidc_client_id.empty()) return oidc_client_id;
  return oidc_audience.empty() && !oidc_issuer.empty() ? "slipway" : oidc_audience;
}

std::string HostOptions::OidcAudience() const {
  return oidc_audience.empty() ? OidcClientId() : oidc_audience;
}

void HostOptions::AddTo(Flags& flags) {
  data_dir = DefaultDataDirectory();
  flags.Add("data-dir", data_dir, "Where state, logs and the token are kept");
  flags.Add("grpc-listen", grpc_listen, "The address of the gRPC server; port 0 picks a free one");
  flags.Add("metrics-listen", metrics_listen, "The address of /metrics; empty for none");
  flags.Add("grpc-max-calls", max_calls, "The most unary calls in flight; more are refused");
  flags.Add("grpc-max-streams", max_streams, "The most open watches, log streams and downloads");
  flags.Add("grpc-max-buffered-bytes", max_buffered_bytes,
            "The most memory for messages of streams that their clients do not read");
  flags.Add("token-file", token_file,
            "The root token, which the services share; by default DATA_DIR/token, made at first "
            "start");
  flags.Add("tokens-file", tokens_file, "Users' tokens and roles, in YAML; reloaded on a change");
  flags.Add("oidc-issuer", oidc_issuer, "Accept the JWTs of the OIDC provider at this URL");
  flags.Add("oidc-client-id", oidc_client_id,
            "The public client that users sign in with; by default the audience, else slipway");
  flags.Add("oidc-audience", oidc_audience, "What their `aud` must hold; by default the client id");
  flags.Add("oidc-scope", oidc_scopes, "A scope that signing in asks for; may be repeated");
  flags.Add("oidc-jwks", oidc_jwks, "The URL or the file of the issuer's keys, for no discovery");
  flags.Add("oidc-ca-file", oidc_ca_file,
            "Who vouches for the provider; by default the system's CAs");
  flags.Add("oidc-user-claim", oidc_user_claim, "The claim that names the user");
  flags.Add("oidc-groups-claim", oidc_groups_claim, "The claim that lists the user's groups");
  flags.Add("tls-cert-file", tls_cert_file,
            "Serve TLS on every listener, with this PEM chain; reloaded on a change");
  flags.Add("tls-key-file", tls_key_file, "Its private key");
  flags.Add("tls-ca-file", tls_ca_file, "Call other services over TLS, trusting these CAs");
  flags.Add("tls-mutual", tls_mutual,
            "Show the certificate to other services, and ask for one with internal calls");
  flags.Add("allow-anonymous", allow_anonymous, "Let in callers that send no token");
  flags.Add("allow-anonymous-off-loopback", allow_anonymous_off_loopback,
            "Let them in from other machines too");
  flags.Add("anonymous-user", anonymous_user, "The user that anonymous callers act as");
  flags.Add("anonymous-namespace", anonymous_namespace, "The only namespace that they may use");
  flags.Add("log-level", log_level, "debug, info, warning or error");
  flags.Add("log-format", log_format, "json, text, or auto: text on a terminal");
}

}  // namespace slipway
