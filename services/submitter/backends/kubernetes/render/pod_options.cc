#include "services/submitter/backends/kubernetes/render/pod_options.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "common/spec/quantity.h"

namespace slipway::submitter::kubernetes {
namespace {

void SetIfAny(Json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

// The messages of pod.proto have Kubernetes' own JSON form.
Json AsJson(const google::protobuf::Message& message) {
  std::string text;
  google::protobuf::util::MessageToJsonString(message, &text);
  return ParseJson(text);
}

}  // namespace

void ApplyOptions(const v1::KubernetesOptions& options, Json& pod) {
  for (const auto& [key, value] : options.labels()) pod["metadata"]["labels"][key] = value;
  for (const auto& [key, value] : options.annotations()) {
    pod["metadata"]["annotations"][key] = value;
  }
  Json& spec = pod["spec"];
  for (const auto& [key, value] : options.node_selector()) spec["nodeSelector"][key] = value;
  for (const v1::Toleration& toleration : options.tolerations()) {
    Json entry = Json::object();
    SetIfAny(entry, "key", toleration.key());
    SetIfAny(entry, "operator", toleration.operator_());
    SetIfAny(entry, "value", toleration.value());
    SetIfAny(entry, "effect", toleration.effect());
    if (toleration.has_toleration_seconds()) {
      entry["tolerationSeconds"] = toleration.toleration_seconds();
    }
    spec["tolerations"].push_back(std::move(entry));
  }
  SetIfAny(spec, "priorityClassName", options.priority_class_name());
  SetIfAny(spec, "serviceAccountName", options.service_account_name());
  // The namespace's default account could be the submitter's own.
  if (options.service_account_name().empty()) spec["automountServiceAccountToken"] = false;
  const auto& secrets = options.image_pull_secrets();
  for (const std::string& secret : std::set(secrets.begin(), secrets.end())) {
    spec["imagePullSecrets"].push_back({{"name", secret}});
  }
  SetIfAny(spec["containers"][0], "imagePullPolicy", options.image_pull_policy());
  SetIfAny(spec["containers"][0], "workingDir", options.working_dir());
  if (options.has_affinity()) spec["affinity"] = AsJson(options.affinity());
  for (const v1::PodVolume& volume : options.volumes()) spec["volumes"].push_back(AsJson(volume));
  for (const v1::VolumeMount& mount : options.volume_mounts()) {
    spec["containers"][0]["volumeMounts"].push_back(AsJson(mount));
  }
  const bool has_own_shm =
      std::ranges::count(options.volume_mounts(), "/dev/shm", &v1::VolumeMount::mount_path) > 0;
  if (!has_own_shm && ParseQuantity(options.shm_size()).value_or(-1) != 0) {
    Json memory = {{"medium", "Memory"}};
    SetIfAny(memory, "sizeLimit", options.shm_size());
    AddVolume(spec, "slipway-shm", "/dev/shm", {{"emptyDir", memory}});
  }
}

void AvoidNodes(const Job& job, Json& spec) {
  for (const std::string& node : job.plan.avoided_nodes()) {
    Json term = {{"weight", 100}};
    term["preference"]["matchFields"].push_back(
        {{"key", "metadata.name"}, {"operator", "NotIn"}, {"values", Json::array({node})}});
    spec["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
        std::move(term));
  }
}

void AddVolume(Json& spec, const char* name, const char* mount_path, Json volume) {
  volume["name"] = name;
  spec["volumes"].push_back(std::move(volume));
  spec["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", mount_path}});
}

Json AddStorage(const Volume& volume, Json& spec) {
  Json source;
  if (volume.kind == Volume::Kind::kHost) {
    source["hostPath"] = {{"path", volume.path}, {"type", "DirectoryOrCreate"}};
  } else if (volume.kind == Volume::Kind::kNfs) {
    source["nfs"] = {{"server", volume.source}, {"path", volume.path}};
  } else {
    source["persistentVolumeClaim"] = {{"claimName", volume.source}};
  }
  // A pod that names one claim in two volumes never starts, so mounts share them.
  Json& volumes = spec["volumes"];
  const auto same = std::find_if(volumes.begin(), volumes.end(), [&source](const Json& other) {
    return other.value(source.begin().key(), Json()) == source.front();
  });
  const Json name = same == volumes.end() ? Json("slipway-" + volume.name) : (*same)["name"];
  if (same == volumes.end()) {
    source["name"] = name;
    volumes.push_back(std::move(source));
  }
  Json mount = {{"name", name}, {"mountPath", volume.mount_path}, {"readOnly", volume.read_only}};
  SetIfAny(mount, "subPath", volume.sub_path);
  return mount;
}

}  // namespace slipway::submitter::kubernetes
