#include "services/submitter/backends/kubernetes/dry_run.h"

#include <chrono>
#include <future>
#include <memory>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "services/submitter/backends/kubernetes/attempt_objects.h"
#include "services/submitter/backends/kubernetes/client/requests.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr std::chrono::seconds kPatience{20};

ApiResponse CallAndWait(ApiClient& client, const ApiRequest& request) {
  const auto answer = std::make_shared<std::promise<ApiResponse>>();
  std::future<ApiResponse> future = answer->get_future();
  const auto call = std::make_shared<OperationHandle>();
  client.loop().Post([&client, request, answer, call] {
    *call = client.Call(request, [answer](const ApiResponse& done) { answer->set_value(done); });
  });
  const bool answered = future.wait_for(kPatience) == std::future_status::ready;
  // A handle is dropped on the loop's thread.
  client.loop().Post([call] { call->reset(); });
  if (!answered) return {.message = "the Kubernetes API server did not answer in time"};
  return future.get();
}

}  // namespace

absl::Status DryRun(ApiClient& client, const std::string& space,
                    const std::vector<Manifest>& manifests, Findings& findings) {
  for (const Manifest& manifest : manifests) {
    ApiRequest request =
        CreateRequest({manifest.resource, space, manifest.name}, ParseJson(manifest.json));
    request.query["dryRun"] = "All";
    const ApiResponse response = CallAndWait(client, request);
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
    // The other objects would mostly be refused in the same words.
    break;
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter::kubernetes
