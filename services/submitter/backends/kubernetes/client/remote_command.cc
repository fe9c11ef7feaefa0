#include "services/submitter/backends/kubernetes/client/remote_command.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "common/http/websocket.h"
#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/client/json.h"

namespace slipway::submitter::kubernetes {
namespace {

// The first byte of a message.
enum Channel : char { kStdin, kStdout, kStderr, kOutcome, kResize, kClose = '\xff' };

absl::StatusOr<ExecOutput> ReadOutcome(const Json& status) {
  if (Text(status, {"status"}) == "Success") return ExecOutput{.exit_code = 0};
  for (const Json& cause : Field(status, {"details", "causes"})) {
    if (int code = 0; Text(cause, {"reason"}) == "ExitCode" &&
                      absl::SimpleAtoi(Text(cause, {"message"}), &code)) {
      return ExecOutput{.exit_code = code};
    }
  }
  const std::string& message = Text(status, {"message"});
  const size_t cause = message.rfind("exec: \"");
  if (cause == std::string::npos) return absl::AbortedError(Abridge(message, 1000));
  return ExecOutput{.error_output = absl::StrCat("slipway: ", message.substr(cause), "\n"),
                    .exit_code = absl::StrContains(message, "permission denied") ? 126 : 127};
}

class RemoteSession : public ExecSession {
 public:
  RemoteSession(std::unique_ptr<http::WebSocket> socket, const RemoteCommand& command)
      : socket_(std::move(socket)),
        has_terminal_(command.terminal.has_value()),
        deadline_(command.deadline) {}

  void Write(absl::string_view input) override { Send(kStdin, input); }

  void CloseInput() override {
    has_terminal_ ? Send(kStdin, "\4") : Send(kClose, std::string(1, kStdin));
  }

  void Resize(TerminalSize size) override {
    Send(kResize, Serialize({{"Width", size.columns}, {"Height", size.rows}}));
  }

  absl::StatusOr<ExecOutput> Read() override {
    while (true) {
      const absl::StatusOr<std::string> message = socket_->Read(deadline_);
      if (!message.ok()) {
        return absl::AbortedError(
            absl::StrCat("the way to its pod has broken: ", message.status().message()));
      }
      if (message->size() < 2) continue;
      if (message->front() == kStdout) return ExecOutput{.output = message->substr(1)};
      if (message->front() == kStderr) return ExecOutput{.error_output = message->substr(1)};
      if (message->front() == kOutcome) return ReadOutcome(ParseJson(message->substr(1)));
    }
  }

  void Abort() override { socket_->Abort(); }

 private:
  void Send(Channel channel, absl::string_view bytes) {
    socket_->Write(absl::StrCat(std::string(1, channel), bytes)).IgnoreError();
  }

  const std::unique_ptr<http::WebSocket> socket_;
  const bool has_terminal_;
  const absl::Time deadline_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ExecSession>> StartRemoteCommand(RemoteCommand command) {
  http::ClientRequest& request = command.request;
  absl::StrAppend(&request.url, "?container=", EscapeInUrl(command.container), "&stdout=true",
                  command.terminal ? "&tty=true" : "&stderr=true",
                  command.has_input ? "&stdin=true" : "");
  for (const std::string& word : command.argv) request.url += "&command=" + EscapeInUrl(word);
  // Version 4, of servers before 1.30, cannot end a command's input.
  request.headers.emplace_back("Sec-WebSocket-Protocol: v5.channel.k8s.io, v4.channel.k8s.io");
  http::WebSocket::Opened opened = http::WebSocket::Open(request);
  if (opened.socket == nullptr) {
    return absl::FailedPreconditionError(Interpret(std::move(opened.refusal)).message);
  }
  auto session = std::make_unique<RemoteSession>(std::move(opened.socket), command);
  if (command.terminal) session->Resize(*command.terminal);
  return session;
}

}  // namespace slipway::submitter::kubernetes
