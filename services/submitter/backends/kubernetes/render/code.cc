#include "services/submitter/backends/kubernetes/render/code.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "services/submitter/backend/code_fetch.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/secrets.h"

namespace slipway::submitter::kubernetes {
namespace {

// Where the init container has the job directory.
constexpr char kKeptPath[] = "/kept";

std::string SecretName(const Job& job) { return AttemptName(job.key()) + "-git"; }

Fetcher FetcherOf(const Job& job) {
  Fetcher fetcher = job.mounts.snapshot
                        ? SnapshotFetcher(job.mounts.snapshot->mount_path + "/" + kSnapshotFile)
                        : GitFetcher(job.plan.spec().code().git(), job.plan.code_commit());
  if (!job.mounts.code) return fetcher;
  return KeepIn({kKeptPath, job.code_version(), job.attempt_in_directory(), /*shared=*/true},
                std::move(fetcher));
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

void AddCode(const Job& job, const PodSettings& settings,
             absl::FunctionRef<Json(const Volume&)> add_volume, Json& pod_spec) {
  // Only a target knows where a snapshot lies.
  if (!job.plan.spec().code().has_git() && !job.mounts.snapshot) return;
  const Fetcher how = FetcherOf(job);
  const Json mount = {{"name", kCodeContainer}, {"mountPath", kMountedCodePath}};
  const Json code_path = {{"name", kCodePathVariable}, {"value", kMountedCodePath}};
  Json& main = pod_spec["containers"][0];
  main["env"].push_back(code_path);
  main["volumeMounts"].push_back(mount);
  const std::string current = std::string(kMountedCodePath) + "/current";
  if (job.mounts.snapshot && !main.contains("workingDir")) main["workingDir"] = current;

  Json fetcher = {{"name", kCodeContainer},
                  {"image", settings.git_image},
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
  if (job.mounts.snapshot) fetcher["volumeMounts"].push_back(add_volume(*job.mounts.snapshot));
  if (job.mounts.code) {
    Volume kept = *job.mounts.code;
    kept.read_only = false;
    kept.mount_path = kKeptPath;
    fetcher["volumeMounts"].push_back(add_volume(kept));
    kept.mount_path = current;
    main["volumeMounts"].push_back(add_volume(kept));
  }
  pod_spec["initContainers"].push_back(std::move(fetcher));
  pod_spec["volumes"].push_back({{"name", kCodeContainer}, {"emptyDir", Json::object()}});
}

void SettleCodeContainer(Json& pod_spec) {
  if (!Field(pod_spec, {"initContainers"}).is_array()) return;
  Json& containers = pod_spec["initContainers"];
  const auto fetcher = std::find_if(containers.begin(), containers.end(), [](const Json& one) {
    return Text(one, {"name"}) == kCodeContainer;
  });
  if (fetcher == containers.end()) return;
  const Json& context = Field(pod_spec["containers"][0], {"securityContext"});
  if (!fetcher->contains("command")) {
    containers.erase(fetcher);
  } else if (!fetcher->contains("securityContext") && !context.is_null()) {
    (*fetcher)["securityContext"] = context;
    // It needs no privilege, and it writes to /tmp.
    for (const char* key : {"privileged", "readOnlyRootFilesystem"})
      (*fetcher)["securityContext"].erase(key);
  }
  if (containers.empty()) pod_spec.erase("initContainers");
}

std::vector<Manifest> WithCodeSecret(const Job& job, const PodSettings& settings,
                                     std::vector<Manifest> manifests) {
  std::map<std::string, std::string> values;
  for (const FetchVariable& variable : FetcherOf(job).variables) {
    if (variable.secret) values[variable.name] = variable.value;
  }
  PrependSecret(job, settings, SecretName(job), values, manifests);
  return manifests;
}

}  // namespace slipway::submitter::kubernetes
