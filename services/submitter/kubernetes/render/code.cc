#include "services/submitter/kubernetes/render/code.h"

#include <nlohmann/json.hpp>

#include "services/submitter/code_fetch.h"
#include "services/submitter/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

// Where Submarine puts it.
constexpr char kCodePath[] = "/code";

std::string SecretName(const Job& job) { return AttemptName(job.key()) + "-git"; }

Fetcher FetcherOf(const Job& job) {
  if (job.snapshot_volume) {
    return SnapshotFetcher(job.snapshot_volume->mount_path + "/" + kSnapshotFile);
  }
  return GitFetcher(job.plan.spec().code().git(), job.plan.code_commit());
}

// Kubernetes gives a pod the larger of the two containers' requests, so this costs nothing, and it
// satisfies a quota that wants every container to state its needs.
Json CpuAndMemory(const Json& resources) {
  Json copy = Json::object();
  for (const auto& [kind, amounts] : resources.items()) {
    for (const char* name : {kCpu, kMemory}) {
      if (amounts.contains(name)) copy[kind][name] = amounts[name];
    }
  }
  return copy;
}

}  // namespace

void AddCode(const Job& job, Json& pod_spec) {
  // Only a target knows where a snapshot lies.
  if (!job.plan.spec().code().has_git() && !job.snapshot_volume) return;
  const Fetcher how = FetcherOf(job);
  const Json mount = {{"name", kCodeContainer}, {"mountPath", kCodePath}};
  const Json code_path = {{"name", kCodePathVariable}, {"value", kCodePath}};
  Json& main = pod_spec["containers"][0];
  main["env"].push_back(code_path);
  main["volumeMounts"].push_back(mount);
  if (job.snapshot_volume) main["workingDir"] = std::string(kCodePath) + "/current";

  Json fetcher = {{"name", kCodeContainer},
                  {"image", job.git_image},
                  {"imagePullPolicy", "IfNotPresent"},
                  {"command", {"/bin/sh", "-c", Literal(how.script)}},
                  {"env", Json::array({code_path})},
                  {"resources", CpuAndMemory(main["resources"])},
                  {"terminationMessagePolicy", "FallbackToLogsOnError"},
                  {"volumeMounts", Json::array({mount})}};
  for (const FetchVariable& variable : how.variables) {
    Json entry = {{"name", variable.name}};
    if (variable.secret) {
      entry["valueFrom"]["secretKeyRef"] = {{"name", SecretName(job)}, {"key", variable.name}};
    } else {
      entry["value"] = Literal(variable.value);
    }
    fetcher["env"].push_back(std::move(entry));
  }
  pod_spec["initContainers"].push_back(std::move(fetcher));
  pod_spec["volumes"].push_back({{"name", kCodeContainer}, {"emptyDir", Json::object()}});
}

std::vector<Manifest> WithCodeSecret(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests) {
  Json secret;
  for (const FetchVariable& variable : FetcherOf(job).variables) {
    if (variable.secret) secret["stringData"][variable.name] = variable.value;
  }
  if (secret.is_null()) return manifests;
  secret["apiVersion"] = kSecrets.api_version;
  secret["kind"] = kSecrets.kind;
  secret["metadata"] = ObjectMetadata(job, settings, SecretName(job));
  manifests.insert(manifests.begin(), {&kSecrets, SecretName(job), Serialize(secret)});
  return manifests;
}

}  // namespace slipway::submitter::kubernetes
