#include "common/server/security.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <utility>

#include "absl/time/clock.h"
#include "common/auth/token_file.h"
#include "common/base/log.h"
#include "common/base/status_macros.h"
#include "common/rpc/call_rules.h"

namespace slipway {
namespace {

ReloadListener ReportReloads(const char* source, prometheus::Registry& metrics) {
  auto& failures = prometheus::BuildCounter()
                       .Name("slipway_reload_failures_total")
                       .Help("Changes of tokens, keys or certificates that could not be taken up.")
                       .Register(metrics)
                       .Add({{"source", source}});
  auto& failing = prometheus::BuildGauge()
                      .Name("slipway_reload_failing")
                      .Help("1 while the last good version is in use, and not the present one.")
                      .Register(metrics)
                      .Add({{"source", source}});
  return [source, &failures, &failing](const absl::Status& outcome) {
    failing.Set(outcome.ok() ? 0 : 1);
    if (outcome.ok()) return log::Info("reloaded", {{"source", source}});
    failures.Increment();
    log::Error("cannot reload; the last good version stays in use, less what was removed",
               {{"source", source}, {"error", outcome}});
  };
}

absl::Status CheckSecurityFlags(const HostOptions& options) {
  if (options.allow_anonymous &&
      (options.anonymous_user.empty() || options.anonymous_namespace.empty() ||
       options.anonymous_namespace == kEveryNamespace)) {
    return absl::InvalidArgumentError(
        "--anonymous-user and --anonymous-namespace cannot be empty, nor the namespace \"*\"");
  }
  if (options.tls_mutual && (options.tls_cert_file.empty() || options.tls_ca_file.empty())) {
    return absl::InvalidArgumentError("--tls-mutual needs --tls-cert-file and --tls-ca-file");
  }
  if (options.max_calls <= 0 || options.max_streams <= 0 || options.max_buffered_bytes <= 0) {
    return absl::InvalidArgumentError(
        "--grpc-max-calls, --grpc-max-streams and --grpc-max-buffered-bytes must be above zero");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Security> Security::Load(const HostOptions& options, prometheus::Registry& metrics) {
  RETURN_IF_ERROR(CheckSecurityFlags(options));
  Security security;
  ASSIGN_OR_RETURN(security.root_token, options.token_file.empty()
                                            ? ReadOrCreateToken(options.data_dir + "/token")
                                            : ReadToken(options.token_file));
  Identities::Options sources{.root_token = security.root_token,
                              .tokens_file = options.tokens_file,
                              .jwks = options.oidc_jwks,
                              .jwks_ca_file = options.oidc_ca_file,
                              .claims = {.issuer = options.oidc_issuer,
                                         .audience = options.OidcAudience(),
                                         .user_claim = options.oidc_user_claim,
                                         .groups_claim = options.oidc_groups_claim},
                              .on_tokens = ReportReloads("tokens", metrics),
                              .on_jwks = ReportReloads("jwks", metrics)};
  if (options.allow_anonymous) {
    sources.anonymous =
        Caller{options.anonymous_user, {{options.anonymous_namespace, UserRole::kAdmin}}};
  }
  ASSIGN_OR_RETURN(security.identities, Identities::Create(std::move(sources)));
  const TlsFiles files{options.tls_cert_file, options.tls_key_file, options.tls_ca_file};
  ASSIGN_OR_RETURN(security.certificates, LoadCertificates(files, ReportReloads("tls", metrics)));
  const Gate::Options limits{.rules = CallRules(),
                             .max_calls = options.max_calls,
                             .max_streams = options.max_streams,
                             .mutual_tls = options.tls_mutual,
                             .max_buffered_bytes = options.max_buffered_bytes};
  security.gate = std::make_unique<Gate>(*security.identities, limits);
  return security;
}

void Security::Refresh() {
  certificates->Reload();
  identities->Reload(absl::Now());
  gate->RecheckStreams(absl::Now());
  gate->ShedStalledStreams(absl::Now());
}

}  // namespace slipway
