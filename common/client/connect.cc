#include "common/client/connect.h"

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"

namespace slipway::client {

ServerChoice ServerFromEnvironment() {
  const auto variable = [](const char* name) {
    return std::string(absl::NullSafeStringView(std::getenv(name)));
  };
  // Only a clear "no" sends the token unencrypted.
  const std::string tls_word = variable("SLIPWAY_TLS");
  bool tls = false;
  if (!tls_word.empty() && !absl::SimpleAtob(tls_word, &tls)) tls = true;
  bool plaintext = false;
  if (!absl::SimpleAtob(variable("SLIPWAY_PLAINTEXT"), &plaintext))
    plaintext = !tls_word.empty() && !tls;
  return {.address = variable("SLIPWAY_SERVER"),
          .watcher_address = variable("SLIPWAY_WATCHER"),
          .token = variable("SLIPWAY_TOKEN"),
          .token_file = variable("SLIPWAY_TOKEN_FILE"),
          .tls = tls,
          .tls_ca_file = variable("SLIPWAY_TLS_CA_FILE"),
          .plaintext = plaintext};
}

absl::StatusOr<std::unique_ptr<Client>> Connect(const ServerChoice& server,
                                                Client::Options options) {
  std::error_code error;
  const std::string data_dir = std::filesystem::absolute(DefaultDataDirectory(), error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot find the data directory");
  ASSIGN_OR_RETURN(options.router, MakeRouter(server, OwnServer(data_dir, "slipwayd")));
  return std::make_unique<Client>(std::move(options));
}

}  // namespace slipway::client
