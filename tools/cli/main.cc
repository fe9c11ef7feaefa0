#include <csignal>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "common/base/status_macros.h"
#include "tools/cli/command_line.h"
#include "tools/cli/session.h"

namespace slipway::cli {
namespace {

std::vector<CommandEntry> Commands() {
  std::vector<CommandEntry> all;
  all.push_back({"run", "Submit a spec, and show its phases and logs until it ends", MakeRun()});
  all.push_back({"submit", "Submit a spec, and print the experiment's id", MakeSubmit()});
  all.push_back({"validate", "Check a spec, with no server", MakeValidate()});
  all.push_back({"convert", "Print a Kubeflow manifest as a spec, with no server", MakeConvert()});
  all.push_back({"render", "Print what a backend makes of a spec, with no server", MakeRender()});
  all.push_back({"list", "List experiments, newest first", MakeList()});
  all.push_back({"get", "Show where an experiment stands, and why", MakeGet()});
  all.push_back({"watch", "Show events as they happen", MakeWatch()});
  all.push_back({"wait", "Wait until experiments have ended", MakeWait()});
  all.push_back({"logs", "Print an experiment's output", MakeLogs()});
  all.push_back({"outputs", "List or download the files of a job directory", MakeOutputs()});
  all.push_back({"top", "Show the CPU, memory and GPUs that running replicas use", MakeTop()});
  all.push_back({"stack", "Print the Python stacks of a running job", MakeStack()});
  all.push_back({"exec", "Run a command, or a shell, in a running replica", MakeExec()});
  all.push_back({"cancel", "Stop experiments, and keep their records and logs", MakeCancel()});
  all.push_back({"delete", "Stop experiments, and remove their records and logs", MakeDelete()});
  all.push_back({"clone", "Submit an experiment's spec again", MakeClone()});
  all.push_back({"resume", "Continue an ended experiment in its job directory", MakeResume()});
  all.push_back({"update", "Change an experiment's spec, or its labels", MakeUpdate()});
  all.push_back({"sweep", "Look after the searches that --sweep starts", nullptr});
  all.push_back({"sweep list", "List sweeps, newest first", MakeSweepList()});
  all.push_back({"sweep get", "Show one's trials, and the best", MakeSweepGet()});
  all.push_back({"sweep wait", "Show them until it has ended", MakeSweepWait()});
  all.push_back({"sweep cancel", "Stop it and its trials", MakeSweepCancel()});
  all.push_back({"sweep delete", "Remove its results; its experiments stay", MakeSweepDelete()});
  all.push_back({"queue", "Show who holds what, and who waits and why", MakeQueue()});
  all.push_back({"queue set", "Change a queue's share, limit, weight or pause", MakeQueueSet()});
  all.push_back({"usage", "Sum what jobs have held, in resource-hours", MakeUsage()});
  all.push_back({"target", "List the places where jobs run", MakeTargetList()});
  all.push_back({"target list", "The same", MakeTargetList()});
  all.push_back({"target pause", "Start no more jobs on one for now", MakeTargetPause()});
  all.push_back({"target resume", "End its pause or retirement", MakeTargetResume()});
  all.push_back({"target retire", "Refuse new experiments for it", MakeTargetRetire()});
  all.push_back({"template", "Run a job type with no spec, or add one", nullptr});
  all.push_back({"template list", "List the job types", MakeTemplate(Verb::kList)});
  all.push_back({"template get", "Show one's parameters", MakeTemplate(Verb::kGet)});
  all.push_back({"template run", "Submit one, and show it until it ends", MakeTemplateRun()});
  all.push_back({"template submit", "Submit one, and print the id", MakeTemplateSubmit()});
  all.push_back({"template preview", "Print the spec that it would submit", MakeTemplatePreview()});
  all.push_back({"template create", "Add one from a file", MakeTemplate(Verb::kCreate)});
  all.push_back({"template update", "Replace one from a file", MakeTemplate(Verb::kUpdate)});
  all.push_back({"template delete", "Remove one", MakeTemplate(Verb::kDelete)});
  all.push_back({"environment", "Name an image and its variables, for specs to use", nullptr});
  all.push_back({"environment list", "List the environments", MakeEnvironment(Verb::kList)});
  all.push_back({"environment get", "Show one", MakeEnvironment(Verb::kGet)});
  all.push_back({"environment create", "Add one from a file", MakeEnvironment(Verb::kCreate)});
  all.push_back({"environment update", "Replace one from a file", MakeEnvironment(Verb::kUpdate)});
  all.push_back({"environment delete", "Remove one", MakeEnvironment(Verb::kDelete)});
  all.push_back({"secret", "Keep values that jobs get as variables, and nobody reads", nullptr});
  all.push_back({"secret list", "List the secrets", MakeSecretList()});
  all.push_back({"secret set", "Add one, or replace its value", MakeSecretSet()});
  all.push_back({"secret delete", "Remove one", MakeSecretDelete()});
  all.push_back({"webhook", "Have a namespace's events posted to a URL", nullptr});
  all.push_back({"webhook list", "List the webhooks, and how they fare", MakeWebhook(Verb::kList)});
  all.push_back({"webhook get", "Show one", MakeWebhook(Verb::kGet)});
  all.push_back({"webhook create", "Add one", MakeWebhook(Verb::kCreate)});
  all.push_back({"webhook update", "Change, pause or resume one", MakeWebhook(Verb::kUpdate)});
  all.push_back({"webhook delete", "Remove one", MakeWebhook(Verb::kDelete)});
  all.push_back({"login", "Sign in to a server through its OIDC provider", MakeLogin()});
  all.push_back({"logout", "Forget that sign-in", MakeLogout()});
  all.push_back({"whoami", "Show your name and roles", MakeWhoAmI()});
  all.push_back({"token", "Make a user's token, and its entry for the server", MakeToken()});
  all.push_back({"server", "Look after your own background server", nullptr});
  all.push_back({"server status", "Say whether it runs, and where", MakeServerStatus()});
  all.push_back({"server stop", "Stop it; running jobs go on", MakeServerStop()});
  return all;
}

absl::StatusOr<ExitCode> Execute(Command& command, const GlobalOptions& options, Console& console) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Create(options, console));
  absl::StatusOr<ExitCode> code = command.Run(*session);
  RETURN_IF_ERROR(console.output_status());
  if (!code.ok()) return session->WithAdvice(code.status());
  return code;
}

ExitCode Main(int argc, char** argv) {
  // Debian builds Abseil with this debugging aid on, which taxes every lock inside gRPC.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // A closed pipe ends a command in an orderly way: see Console::output_lost.
  std::signal(SIGPIPE, SIG_IGN);

  GlobalOptions options;
  Arguments global;
  options.AddTo(global);
  const std::vector<CommandEntry> commands = Commands();
  const std::variant<Command*, ExitCode> parsed = ParseCommandLine(argc, argv, global, commands);
  if (const ExitCode* code = std::get_if<ExitCode>(&parsed)) return *code;

  Console console;
  const absl::StatusOr<ExitCode> code = Execute(*std::get<Command*>(parsed), options, console);
  if (code.ok()) return *code;
  // EPIPE: the reader has seen enough, as `head` does.
  if (absl::IsFailedPrecondition(console.output_status())) return ExitCode::kPipeClosed;
  console.Error(code.status().message());
  return absl::IsInvalidArgument(code.status()) ? ExitCode::kBadInput : ExitCode::kError;
}

}  // namespace
}  // namespace slipway::cli

int main(int argc, char** argv) { return static_cast<int>(slipway::cli::Main(argc, argv)); }
