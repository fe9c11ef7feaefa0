#include "services/submitter/backends/kubernetes/client/credentials.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <nlohmann/json.hpp>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr absl::Duration kFileLifetime = absl::Minutes(1);
constexpr absl::Duration kPluginTimeout = absl::Minutes(1);
// A credential is not used so close to its end that it could expire on the way.
constexpr absl::Duration kExpiryMargin = absl::Seconds(10);
constexpr size_t kMaxPluginOutput = 1 << 20;

absl::StatusOr<pid_t> StartPlugin(const ExecPlugin& plugin, int output) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!plugin.variables.contains(text.substr(0, text.find('=')))) variables.push_back(text);
  }
  for (const auto& [name, value] : plugin.variables) {
    variables.push_back(absl::StrCat(name, "=", value));
  }

  // A relative path of the kubeconfig is relative to this process's directory.
  absl::StatusOr<pid_t> pid = SpawnDetached({.arguments = plugin.argv,
                                             .environment = std::move(variables),
                                             .output = output,
                                             .shares_errors = true,
                                             .directory = "."});
  if (pid.ok()) return pid;
  return absl::UnavailableError(absl::StrCat("cannot be run (", pid.status().message(), ")",
                                             plugin.install_hint.empty() ? "" : ". ",
                                             plugin.install_hint));
}

absl::StatusOr<std::string> ReadToEnd(int input, const std::stop_token& stop) {
  const FileDescriptor stopped(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback wake(stop, [&stopped] { eventfd_write(stopped.get(), 1); });
  const absl::Time deadline = absl::Now() + kPluginTimeout;
  std::string output;
  while (output.size() <= kMaxPluginOutput) {
    std::array<pollfd, 2> watched = {{{input, POLLIN}, {stopped.get(), POLLIN}}};
    const int64_t wait = absl::ToInt64Milliseconds(deadline - absl::Now());
    if (wait <= 0 || stop.stop_requested()) return absl::UnavailableError("did not end in time");
    poll(watched.data(), watched.size(), static_cast<int>(wait));
    if (watched[0].revents == 0) continue;
    std::array<char, 4096> buffer{};
    const ssize_t count = read(input, buffer.data(), buffer.size());
    if (count <= 0) return output;
    output.append(buffer.data(), count);
  }
  return absl::UnavailableError("printed more than 1 MiB");
}

// The `status` of the ExecCredential that it prints. An error's subject is the plugin.
absl::StatusOr<Json> RunPlugin(const ExecPlugin& plugin, const std::stop_token& stop) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("open", "a pipe");
  const FileDescriptor reader(ends[0]);
  ASSIGN_OR_RETURN(const pid_t pid, StartPlugin(plugin, FileDescriptor(ends[1]).get()));
  const absl::StatusOr<std::string> output = ReadToEnd(reader.get(), stop);
  if (!output.ok()) kill(-pid, SIGKILL);
  int result = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &result, 0));
  RETURN_IF_ERROR(output.status());
  if (result != 0) return absl::UnavailableError("failed; its words are in the submitter's log");

  Json status = Field(ParseJson(*output), {"status"});
  if (Text(status, {"token"}).empty() && Text(status, {"clientCertificateData"}).empty()) {
    return absl::UnavailableError("printed no ExecCredential with a token or a certificate");
  }
  return status;
}

}  // namespace

absl::StatusOr<Credentials> FetchCredentials(const ClusterAccess& access,
                                             const std::stop_token& stop) {
  http::ConnectionSettings connection{.skip_verification = access.skip_verification,
                                      .connect_to = access.connect_to,
                                      .proxy = access.proxy};
  Credentials credentials{.expiry = absl::Now() + kFileLifetime};
  ASSIGN_OR_RETURN(connection.authority, access.authority.Read());
  ASSIGN_OR_RETURN(connection.client_certificate, access.client_certificate.Read());
  ASSIGN_OR_RETURN(connection.client_key, access.client_key.Read());
  ASSIGN_OR_RETURN(credentials.token, access.token.Read());

  if (access.exec && credentials.token.empty() && connection.client_certificate.empty()) {
    const absl::StatusOr<Json> status = RunPlugin(*access.exec, stop);
    if (!status.ok()) {
      return absl::UnavailableError(absl::StrCat(
          "the credential plugin ", access.exec->argv.front(), " ", status.status().message()));
    }
    credentials.token = Text(*status, {"token"});
    connection.client_certificate = Text(*status, {"clientCertificateData"});
    connection.client_key = Text(*status, {"clientKeyData"});
    const absl::Time expiry = TimeAt(*status, {"expirationTimestamp"});
    credentials.expiry = expiry == absl::InfinitePast()
                             ? absl::InfiniteFuture()
                             : std::max(expiry - kExpiryMargin, absl::Now() + absl::Seconds(1));
  }

  absl::StripAsciiWhitespace(&credentials.token);
  if (!std::ranges::all_of(credentials.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError("the Kubernetes token must be one word of ASCII");
  }
  credentials.connection = std::make_shared<const http::ConnectionSettings>(std::move(connection));
  return credentials;
}

}  // namespace slipway::submitter::kubernetes
