#include "services/submitter/backends/kubernetes/inspection.h"

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/client/remote_command.h"
#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/probe_scripts.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr absl::Duration kProbePatience = absl::Seconds(25);

struct Container {
  // With its name and the way to it.
  RemoteCommand command;
  // Its launcher's script, if it has one.
  std::string launcher;
};

Container ContainerIn(const Json& pod, http::ClientRequest exec) {
  Container found{{std::move(exec), Text(pod, {"metadata", "annotations", kContainerAnnotation})}};
  for (const Json& container : Field(pod, {"spec", "containers"})) {
    const Json& words = Field(container, {"command"});
    if (Text(container, {"name"}) == found.command.container && words.size() == 4 &&
        words.back() == kLauncherName) {
      found.launcher = absl::StrReplaceAll(Text(words[2], {}), {{"$$", "$"}});
    }
  }
  return found;
}

// Reading the pod also renews the credentials, and counts against the rate limit.
absl::StatusOr<Container> FindContainer(ApiClient& client, const Job& job,
                                        const v1::Replica& replica, absl::Time deadline) {
  ApiRequest request = GetRequest({&kPods, job.plan.spec().meta().namespace_(), replica.pod()});
  request.timeout = kProbePatience;
  const auto result = std::make_shared<std::promise<absl::StatusOr<Container>>>();
  auto future = result->get_future();
  const auto on_done = [&client, request, result](const ApiResponse& response) {
    if (!response.ok()) return result->set_value(absl::FailedPreconditionError(response.message));
    ApiRequest exec = request;
    exec.path += "/exec";
    result->set_value(ContainerIn(ParseJson(response.body), client.Prepare(exec)));
  };
  const auto call = std::make_shared<OperationHandle>();
  client.loop().Post([&client, call, request, on_done] { *call = client.Call(request, on_done); });
  const bool answered =
      future.wait_until(absl::ToChronoTime(deadline)) == std::future_status::ready;
  client.loop().Post([call] { *call = nullptr; });
  if (answered) return future.get();
  return absl::DeadlineExceededError("the Kubernetes API server did not answer in time");
}

absl::StatusOr<std::string> ProbePod(ApiClient& client, const Job& job, const v1::Replica& replica,
                                     ProbeKind kind, absl::Time deadline) {
  constexpr size_t kMaxAnswerBytes = 4 << 20;
  constexpr int kNoShell = 127;
  if (absl::Now() >= deadline) return absl::DeadlineExceededError("no time was left for it");
  // A launcher tells all else as it ends, so most pods are spared the core's samples.
  const Role& role = *std::ranges::find(job.group.roles, replica.role(), &Role::name);
  const bool has_launcher = job.group.CountReplicas() > 1 && !role.runs_entrypoint();
  if (kind == ProbeKind::kTotals && has_launcher && role.resources.gpus() == 0) return "";

  ASSIGN_OR_RETURN(Container container, FindContainer(client, job, replica, deadline));
  container.command.argv = {"/bin/sh", "-c", ProbeScript(kind)};
  container.command.deadline = deadline;
  ASSIGN_OR_RETURN(const auto session, StartRemoteCommand(std::move(container.command)));
  std::string answer;
  while (answer.size() < kMaxAnswerBytes) {
    const absl::StatusOr<ExecOutput> piece = session->Read();
    if (!piece.ok() && answer.empty()) return piece.status();
    if (!piece.ok()) break;
    if (piece->exit_code == kNoShell) {
      return absl::FailedPreconditionError("its image has no /bin/sh");
    }
    if (piece->exit_code) break;
    answer += piece->output;
  }
  return answer;
}

}  // namespace

ProbeAnswers ProbePods(ApiClient& client, const Job& job, const std::vector<v1::Replica>& replicas,
                       ProbeKind kind) {
  constexpr size_t kMostAtOnce = 32;
  const absl::Time deadline = absl::Now() + kProbePatience;
  ProbeAnswers answers(replicas.size());
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(replicas.size(), kMostAtOnce)) {
    threads.emplace_back([&] {
      for (size_t place = next++; place < replicas.size(); place = next++) {
        answers[place] = ProbePod(client, job, replicas[place], kind, deadline);
      }
    });
  }
  threads.clear();
  return answers;
}

absl::StatusOr<std::unique_ptr<ExecSession>> ExecInPod(ApiClient& client, const Job& job,
                                                       const v1::Replica& replica,
                                                       const ExecCommand& command) {
  ASSIGN_OR_RETURN(Container container,
                   FindContainer(client, job, replica, absl::Now() + kProbePatience));
  RemoteCommand& remote = container.command;
  if (!container.launcher.empty()) {
    remote.argv = {"/bin/sh", "-c", ExecScriptFrom(container.launcher), kLauncherName};
  }
  remote.argv.insert(remote.argv.end(), command.argv.begin(), command.argv.end());
  remote.has_input = true;
  remote.terminal = command.terminal;
  return StartRemoteCommand(std::move(remote));
}

}  // namespace slipway::submitter::kubernetes
