#include "common/client/route.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/auth/token_file.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/net/listen_address.h"

namespace slipway::client {
namespace {

absl::Status CheckAddress(const std::string& address) {
  if (address.empty()) return absl::OkStatus();
  if (absl::StrContains(address, '/')) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", address,
                     "\" is a URL; write the gRPC address as HOST:PORT, such as 127.0.0.1:50051"));
  }
  return ListenAddress::Parse(address).status();
}

absl::StatusOr<std::optional<std::string>> AuthoritiesOf(const ServerChoice& choice) {
  if (choice.tls_ca_file.empty()) return choice.tls ? std::optional(std::string()) : std::nullopt;
  const absl::StatusOr<std::string> pem = ReadFile(choice.tls_ca_file);
  if (!pem.ok()) return absl::InvalidArgumentError(pem.status().message());
  if (absl::StrContains(*pem, "-----BEGIN CERTIFICATE-----")) return std::optional(*pem);
  return absl::InvalidArgumentError(
      absl::StrCat(choice.tls_ca_file, " must hold the certificates of authorities, in PEM"));
}

absl::Status CheckTokenFile(const ServerChoice& choice) {
  if (choice.token_file.empty()) return absl::OkStatus();
  if (!choice.token.empty()) {
    return absl::InvalidArgumentError(
        "give a token (SLIPWAY_TOKEN) or a file that holds one (SLIPWAY_TOKEN_FILE), not both");
  }
  const absl::Status read = ReadToken(choice.token_file).status();
  return read.ok() ? read : absl::InvalidArgumentError(read.message());
}

Destination DestinationAt(const std::string& address, const ServerChoice& choice,
                          const std::optional<std::string>& authorities) {
  Destination destination{address, choice.token, authorities};
  if (!authorities && !choice.plaintext && !IsLoopback(address)) destination.authorities.emplace();
  return destination;
}

absl::StatusOr<Route> FindRoute(ServerChoice choice, const std::optional<std::string>& authorities,
                                const OwnServer& own) {
  if (!choice.token_file.empty()) {
    absl::StatusOr<std::string> token = ReadToken(choice.token_file);
    // It was good at first, so it may be in the middle of its renewal.
    if (!token.ok()) return absl::UnavailableError(token.status().message());
    choice.token = *std::move(token);
  }
  Destination server = DestinationAt(choice.address, choice, authorities);
  if (choice.address.empty()) {
    ASSIGN_OR_RETURN(Endpoints endpoints, own.FindOrStart());
    server.address = endpoints.addresses["grpc"];
    server.authorities.reset();
  }
  std::string own_token;
  if (choice.token.empty()) own_token = ReadToken(own.token_path()).value_or("");
  if (choice.token.empty() && (choice.address.empty() || IsLoopback(choice.address))) {
    server.token = own_token;
  }
  if (choice.watcher_address.empty()) return Route{server, server};
  Destination watcher = DestinationAt(choice.watcher_address, choice, authorities);
  if (choice.token.empty() && IsLoopback(watcher.address)) watcher.token = own_token;
  return Route{server, watcher};
}

}  // namespace

absl::StatusOr<Router> MakeRouter(const ServerChoice& choice, const OwnServer& own) {
  RETURN_IF_ERROR(CheckAddress(choice.address));
  RETURN_IF_ERROR(CheckAddress(choice.watcher_address));
  ServerChoice checked = choice;
  absl::StripAsciiWhitespace(&checked.token);
  // gRPC aborts the process on a header with other bytes.
  if (!std::ranges::all_of(checked.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the token must be one word of printable ASCII");
  }
  RETURN_IF_ERROR(CheckTokenFile(checked));
  ASSIGN_OR_RETURN(const std::optional<std::string> authorities, AuthoritiesOf(choice));
  return [checked, authorities, own] { return FindRoute(checked, authorities, own); };
}

bool IsLoopback(const std::string& address) {
  const absl::StatusOr<ListenAddress> parsed = ListenAddress::Parse(address);
  return parsed.ok() && parsed->IsLoopback();
}

}  // namespace slipway::client
