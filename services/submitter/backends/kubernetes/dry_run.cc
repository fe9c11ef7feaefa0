#include "services/submitter/backends/kubernetes/dry_run.h"

#include <chrono>
#include <future>
#include <memory>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/kubernetes/attempt_objects.h"
#include "services/submitter/backends/kubernetes/client/requests.h"
#include "services/submitter/backends/kubernetes/diagnosis.h"
#include "services/submitter/backends/kubernetes/preflight.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr std::chrono::seconds kPatience{20};

// Runs `start` on the loop, which takes a callback and returns what keeps its work alive.
template <typename Answer, typename Start>
absl::StatusOr<Answer> Await(EventLoop& loop, const Start& start) {
  const auto answer = std::make_shared<std::promise<Answer>>();
  std::future<Answer> future = answer->get_future();
  const auto work = std::make_shared<std::shared_ptr<void>>();
  loop.Post([start, answer, work] {
    *work = start([answer](const Answer& done) { answer->set_value(done); });
  });
  const bool answered = future.wait_for(kPatience) == std::future_status::ready;
  // It is dropped on the loop's thread.
  loop.Post([work, start] { work->reset(); });
  if (!answered)
    return absl::UnavailableError("dry run: the Kubernetes API server did not answer in time");
  return future.get();
}

void Report(const Preflight::Result& result, Findings& findings) {
  for (const std::string& remark : result.adaptation.Describe()) {
    *findings.warnings.Add() = MakeViolation("meta.namespace", remark);
  }
  if (!result.shortfall.empty()) {
    *findings.warnings.Add() =
        MakeViolation("meta.namespace", "it would wait: " + result.shortfall);
  }
  if (result.refusal.empty()) return;
  const Obstacle obstacle = DiagnoseRefusal("a pod", result.refusal);
  if (obstacle.hopeless) {
    *findings.violations.Add() = MakeViolation("spec", obstacle.message);
  } else {
    *findings.warnings.Add() = MakeViolation("spec", "it would wait: " + obstacle.message);
  }
}

}  // namespace

absl::Status DryRun(ApiClient& client, const Workloads& workloads, const Job& job,
                    PodSettings settings, Findings& findings) {
  const auto preflight = [&client, settings,
                          own = std::make_shared<const Job>(job)](const auto& on_done) {
    return std::make_shared<Preflight>(client, *own, settings, on_done);
  };
  ASSIGN_OR_RETURN(const Preflight::Result result,
                   Await<Preflight::Result>(client.loop(), preflight));
  if (!result.trouble.empty()) return absl::UnavailableError("dry run: " + result.trouble);
  settings.adaptation = result.adaptation;
  Report(result, findings);
  workloads.Check(job, settings, findings);

  for (const Manifest& manifest : workloads.Render(job, settings)) {
    // The other objects would mostly be refused in the same words.
    if (!findings.violations.empty()) break;
    ApiRequest request =
        CreateRequest({manifest.resource, job.plan.spec().meta().namespace_(), manifest.name},
                      ParseJson(manifest.json));
    request.query["dryRun"] = "All";
    const auto create = [&client, request](const auto& on_done) {
      return client.Call(request, on_done);
    };
    ASSIGN_OR_RETURN(const ApiResponse response, Await<ApiResponse>(client.loop(), create));
    // A conflict is found last, so an object that only has a namesake has passed.
    if (response.ok() || response.code == http::kConflict) continue;
    if (response.transient()) return absl::UnavailableError("dry run: " + response.message);

    const std::string refusal = ExplainRefusal(*manifest.resource, response);
    if (absl::StrContains(response.message, "exceeded quota")) {
      *findings.warnings.Add() = MakeViolation("meta.namespace", "it would wait: " + refusal);
      continue;
    }
    const bool no_namespace = absl::StartsWith(response.message, "namespaces ");
    *findings.violations.Add() = MakeViolation(no_namespace ? "meta.namespace" : "spec", refusal);
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter::kubernetes
