#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "common/client/client.h"
#include "common/client/own_server.h"
#include "common/yaml/documents.h"
#include "tools/cli/command.h"
#include "tools/cli/output/console.h"
#include "tools/cli/output/describe.h"

namespace slipway::cli {

// The flags of every command.
struct GlobalOptions {
  // Takes the defaults from the environment.
  void AddTo(Arguments& arguments);

  client::ServerChoice server;
  std::string output = "text";
};

// What a command works with. No server is started or called until the command calls it.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(const GlobalOptions& options,
                                                         Console& console);

  Console& console() { return console_; }
  Format format() const { return format_; }
  const client::ServerChoice& server() const { return server_; }
  const client::OwnServer& own_server() const { return own_server_; }

  // It gives up on a server that stays away.
  absl::StatusOr<client::Client*> Connect();
  // For commands that last as long as a job: once the server has answered, it never gives up.
  absl::StatusOr<client::Client*> ConnectForGood();

  View view(Stream stream = Stream::kOut) const;

  // Prints a result: `text` for people, or `message` in the format of -o.
  void Print(const google::protobuf::Message& message, absl::string_view text,
             DocumentStyle style = {});

  // Adds what the user can do about an error of the connection.
  absl::Status WithAdvice(const absl::Status& error) const;

 private:
  Session(Console& console, Format format, client::ServerChoice server, client::OwnServer own)
      : console_(console),
        format_(format),
        server_(std::move(server)),
        own_server_(std::move(own)) {}

  absl::StatusOr<client::Client*> Connect(client::Client::Options options);
  void ReportOutage(const absl::Status& status);

  Console& console_;
  const Format format_;
  const client::ServerChoice server_;
  const client::OwnServer own_server_;
  std::unique_ptr<client::Client> client_;
  std::atomic<bool> in_outage_ = false;
  // Whether that outage is more than a slow answer.
  std::atomic<bool> was_cut_off_ = false;
};

}  // namespace slipway::cli
