#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

// To add a command: write its class in commands/, declare its factory below, and list it in
// main.cc.
namespace slipway::cli {

class Session;

enum class ExitCode {
  kSuccess = 0,
  // An experiment failed, or was cancelled or deleted.
  kUnsuccessful = 1,
  // A bad spec or command line.
  kBadInput = 2,
  // The server could not be reached, or refused.
  kError = 3,
  kTimedOut = 124,
  kInterrupted = 130,
  kPipeClosed = 141,
};

// A flag or a positional argument.
struct Argument {
  // "-f,--follow", "FILE" for a positional one, or "--" for the list of all words after that.
  std::string names;
  // What it holds now is the default.
  std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<int>*,
               std::optional<uint64_t>*, absl::Duration*>
      value;
  std::string help;
  // What the help calls a flag's value.
  std::string value_name;
  bool required = false;
  // Every other value must be UTF-8.
  bool is_path = false;
};

using Arguments = std::vector<Argument>;

class Command {
 public:
  virtual ~Command() = default;

  // Adds arguments that point into this object.
  virtual void AddTo(Arguments& /*arguments*/) {}

  // An error is printed, and gives kBadInput if it is INVALID_ARGUMENT, else kError.
  virtual absl::StatusOr<ExitCode> Run(Session& session) = 0;
};

// What can be done to templates, environments and webhooks alike.
enum class Verb { kList, kGet, kCreate, kUpdate, kDelete };

std::unique_ptr<Command> MakeCancel();
std::unique_ptr<Command> MakeClone();
std::unique_ptr<Command> MakeDelete();
std::unique_ptr<Command> MakeEnvironment(Verb verb);
std::unique_ptr<Command> MakeExec();
std::unique_ptr<Command> MakeGet();
std::unique_ptr<Command> MakeList();
std::unique_ptr<Command> MakeLogin();
std::unique_ptr<Command> MakeLogout();
std::unique_ptr<Command> MakeLogs();
std::unique_ptr<Command> MakeOutputs();
std::unique_ptr<Command> MakeQueue();
std::unique_ptr<Command> MakeQueueSet();
std::unique_ptr<Command> MakeRender();
std::unique_ptr<Command> MakeResume();
std::unique_ptr<Command> MakeRun();
std::unique_ptr<Command> MakeSecretDelete();
std::unique_ptr<Command> MakeSecretList();
std::unique_ptr<Command> MakeSecretSet();
std::unique_ptr<Command> MakeServerStatus();
std::unique_ptr<Command> MakeServerStop();
std::unique_ptr<Command> MakeStack();
std::unique_ptr<Command> MakeSubmit();
std::unique_ptr<Command> MakeSweepCancel();
std::unique_ptr<Command> MakeSweepDelete();
std::unique_ptr<Command> MakeSweepGet();
std::unique_ptr<Command> MakeSweepList();
std::unique_ptr<Command> MakeSweepWait();
std::unique_ptr<Command> MakeTargetList();
std::unique_ptr<Command> MakeTargetPause();
std::unique_ptr<Command> MakeTargetResume();
std::unique_ptr<Command> MakeTargetRetire();
std::unique_ptr<Command> MakeTemplate(Verb verb);
std::unique_ptr<Command> MakeTemplatePreview();
std::unique_ptr<Command> MakeTemplateRun();
std::unique_ptr<Command> MakeTemplateSubmit();
std::unique_ptr<Command> MakeToken();
std::unique_ptr<Command> MakeTop();
std::unique_ptr<Command> MakeUpdate();
std::unique_ptr<Command> MakeUsage();
std::unique_ptr<Command> MakeValidate();
std::unique_ptr<Command> MakeConvert();
std::unique_ptr<Command> MakeWait();
std::unique_ptr<Command> MakeWatch();
std::unique_ptr<Command> MakeWebhook(Verb verb);
std::unique_ptr<Command> MakeWhoAmI();

}  // namespace slipway::cli
