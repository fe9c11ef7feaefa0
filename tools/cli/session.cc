#include "tools/cli/session.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/client/connect.h"
#include "tools/cli/logins.h"

namespace slipway::cli {
namespace {

absl::StatusOr<Format> ParseFormat(const std::string& word) {
  // The parser leaves the sign in "-o=json".
  const std::string lower = absl::AsciiStrToLower(absl::StripPrefix(word, "="));
  if (lower == "text") return Format::kText;
  if (lower == "json") return Format::kJson;
  if (lower == "yaml") return Format::kYaml;
  return absl::InvalidArgumentError(
      absl::StrCat("--output: \"", word, "\" is no format; write text, json or yaml"));
}

absl::StatusOr<client::OwnServer> LocateOwnServer() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path data_dir = fs::absolute(DefaultDataDirectory(), error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot find the data directory");
  const fs::path self = fs::read_symlink("/proc/self/exe", error);
  return client::OwnServer(data_dir, self.parent_path() / "slipwayd");
}

// The user's sign-in takes the place of their own server's token.
client::Router WithLogin(client::Router router, const Login& login) {
  return [router = std::move(router), login]() -> absl::StatusOr<client::Route> {
    ASSIGN_OR_RETURN(client::Route route, router());
    ASSIGN_OR_RETURN(route.experiments.token, login.Token());
    route.watcher.token = route.experiments.token;
    return route;
  };
}

}  // namespace

void GlobalOptions::AddTo(Arguments& arguments) {
  server = client::ServerFromEnvironment();
  arguments.push_back({"-o,--output", &output, "text (the default), json or yaml", "FORMAT"});
  arguments.push_back({"--server", &server.address,
                       "The gRPC address; default: $SLIPWAY_SERVER, else your own server",
                       "HOST:PORT"});
  arguments.push_back({"--watcher", &server.watcher_address,
                       "The watcher, if it runs apart; default: $SLIPWAY_WATCHER", "HOST:PORT"});
  arguments.push_back({"--token", &server.token,
                       "The bearer token; default: $SLIPWAY_TOKEN, else your own server's",
                       "TOKEN"});
  arguments.push_back(
      {.names = "--token-file",
       .value = &server.token_file,
       .help = "A file that holds it, and may be renewed; default: $SLIPWAY_TOKEN_FILE",
       .value_name = "FILE",
       .is_path = true});
  arguments.push_back({"--tls", &server.tls, "Use TLS on loopback too; or set SLIPWAY_TLS=1"});
  arguments.push_back({.names = "--tls-ca-file",
                       .value = &server.tls_ca_file,
                       .help = "The same, trusting these CAs; default: $SLIPWAY_TLS_CA_FILE",
                       .value_name = "FILE",
                       .is_path = true});
  arguments.push_back({"--plaintext", &server.plaintext,
                       "Use no TLS off loopback either; or set SLIPWAY_PLAINTEXT=1"});
}

absl::StatusOr<std::unique_ptr<Session>> Session::Create(const GlobalOptions& options,
                                                         Console& console) {
  ASSIGN_OR_RETURN(const Format format, ParseFormat(options.output));
  ASSIGN_OR_RETURN(client::OwnServer own, LocateOwnServer());
  return std::unique_ptr<Session>(new Session(console, format, options.server, std::move(own)));
}

absl::StatusOr<client::Client*> Session::Connect() { return Connect({}); }

absl::StatusOr<client::Client*> Session::ConnectForGood() {
  return Connect({.patience = absl::InfiniteDuration()});
}

absl::StatusOr<client::Client*> Session::Connect(client::Client::Options options) {
  if (client_ == nullptr) {
    ASSIGN_OR_RETURN(options.router, client::MakeRouter(server_, own_server_));
    if (const Login login(own_server_.data_dir(), server_.address);
        server_.token.empty() && server_.token_file.empty() && login.Exists()) {
      options.router = WithLogin(std::move(options.router), login);
    }
    options.traceparent = std::string(absl::NullSafeStringView(std::getenv("TRACEPARENT")));
    options.tracestate = std::string(absl::NullSafeStringView(std::getenv("TRACESTATE")));
    options.on_outage = [this](const absl::Status& status) { ReportOutage(status); };
    client_ = std::make_unique<client::Client>(std::move(options));
  }
  return client_.get();
}

void Session::ReportOutage(const absl::Status& status) {
  // All open calls meet the same outage.
  if (in_outage_.exchange(!status.ok()) == !status.ok()) return;
  if (status.ok()) {
    if (was_cut_off_) console_.Note("Reconnected.");
    return;
  }
  was_cut_off_ = !absl::IsDeadlineExceeded(status);
  const bool waits = absl::IsResourceExhausted(status) || absl::IsDeadlineExceeded(status);
  console_.Note(absl::StrCat(waits ? "Waiting: " : "Reconnecting: ", status.message()));
}

View Session::view(Stream stream) const {
  return {console_.painter(stream), absl::Now(), console_.width()};
}

void Session::Print(const google::protobuf::Message& message, absl::string_view text,
                    DocumentStyle style) {
  if (format_ == Format::kText) return console_.Print(Stream::kOut, text);
  const absl::StatusOr<std::string> document = ToDocument(message, format_, style);
  if (!document.ok()) return console_.LoseOutput(document.status());
  console_.Print(Stream::kOut, *document);
}

absl::Status Session::WithAdvice(const absl::Status& error) const {
  absl::string_view advice;
  if (absl::IsUnauthenticated(error) && !absl::StrContains(error.message(), "slipway login")) {
    advice =
        "Give --token or SLIPWAY_TOKEN a token from the server's admin, or the word in the file "
        "`token` of the server's data directory. With an OIDC provider, `slipway login` signs in.";
  } else if (absl::IsUnavailable(error) && absl::StrContains(error.message(), "Socket closed") &&
             !server_.address.empty() && !server_.tls && server_.tls_ca_file.empty()) {
    advice = "If the server speaks TLS, add --tls or --tls-ca-file.";
  } else if (absl::IsUnavailable(error) &&
             absl::StrContains(absl::AsciiStrToLower(error.message()), "handshake") &&
             !server_.tls && server_.tls_ca_file.empty() && !server_.plaintext) {
    advice =
        "Off loopback the connection uses TLS. Name the server's authority with --tls-ca-file, or "
        "if it has no TLS, add --plaintext to send your token unencrypted.";
  } else if (absl::IsUnimplemented(error)) {
    advice =
        "The server lacks this service. Where the services run apart, --server is the "
        "experiment service, and --watcher the watcher.";
  } else {
    return error;
  }
  return {error.code(), absl::StrCat(error.message(), error.message().empty() ? "" : "\n", advice)};
}

}  // namespace slipway::cli
