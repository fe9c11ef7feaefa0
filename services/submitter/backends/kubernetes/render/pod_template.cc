#include "services/submitter/backends/kubernetes/render/pod_template.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/shell/programs.h"
#include "common/spec/quantity.h"
#include "services/submitter/backend/command/shell_call.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kIndexVariable[] = "SLIPWAY_INDEX";

Json AttemptLabels(const Job& job, const PodSettings& settings) {
  Json labels = {{"app.kubernetes.io/managed-by", "slipway"},
                 {kInstallationLabel, job.plan.installation_id()},
                 {kExperimentLabel, job.plan.experiment_id()},
                 {kAttemptLabel, absl::StrCat(job.plan.attempt())}};
  if (!settings.submitter_id.empty()) labels[kSubmitterLabel] = settings.submitter_id;
  return labels;
}

// The experiment's options with the task's over them: maps by key, lists appended.
v1::KubernetesOptions OptionsOf(const Job& job, const Role& role) {
  v1::KubernetesOptions options = job.plan.spec().kubernetes();
  options.MergeFrom(job.plan.spec().spec().at(role.name).kubernetes());
  return options;
}

Json Variables(const Role& role, const v1::KubernetesOptions& options,
               const std::vector<Variable>& wired, const std::string& index_field) {
  std::map<std::string, Json> sources;
  for (const auto& [name, value] : role.env_vars) sources[name] = {{"value", Literal(value)}};
  for (const auto& [name, secret] : options.secret_env_vars()) {
    sources[name]["valueFrom"]["secretKeyRef"] = {{"name", secret.name()}, {"key", secret.key()}};
    sources[name].erase("value");
  }
  for (const Variable& variable : wired) {
    if (variable.index_offset.value_or(0) != 0) {
      sources.erase(variable.name);
      continue;
    }
    const std::string index = variable.index_offset ? absl::StrCat("$(", kIndexVariable, ")") : "";
    sources[variable.name] = {
        {"value", Literal(variable.prefix) + index + Literal(variable.suffix)}};
  }
  sources.erase(kIndexVariable);

  // The index comes first, because a variable can refer only to those before it.
  Json list = Json::array();
  list[0]["name"] = kIndexVariable;
  list[0]["valueFrom"]["fieldRef"]["fieldPath"] = index_field;
  for (auto& [name, source] : sources) {
    source["name"] = name;
    list.push_back(std::move(source));
  }
  return list;
}

Json ResourceRequirements(const Resources& resources, double memory_limit_factor) {
  Json requirements = Json::object();
  for (const auto& [name, quantity] : resources.quantities()) {
    requirements["requests"][name] = quantity;
    // These cannot be overcommitted, so Kubernetes wants a limit equal to the request.
    if (absl::StrContains(name, '/') || absl::StartsWith(name, "hugepages-")) {
      requirements["limits"][name] = quantity;
    }
  }
  if (const auto request = static_cast<double>(resources.memory_bytes()); request > 0) {
    requirements["limits"][kMemory] = FormatBytes(std::llround(request * memory_limit_factor));
  }
  return requirements;
}

void SetIfAny(Json& object, const char* key, const std::string& value) {
  if (!value.empty()) object[key] = value;
}

void AddVolume(Json& spec, const char* name, const char* mount_path, Json volume) {
  volume["name"] = name;
  spec["volumes"].push_back(std::move(volume));
  spec["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", mount_path}});
}

// Returns the mount, for a container to take.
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

void AddFiles(const Job& job, const PodSettings& settings, Json& spec) {
  for (const Volume& volume : job.mounts.storage) {
    Json mount = AddStorage(volume, spec);
    spec["containers"][0]["volumeMounts"].push_back(std::move(mount));
  }
  AddCode(
      job, settings, [&spec](const Volume& volume) { return AddStorage(volume, spec); }, spec);
}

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
  if (ParseQuantity(options.shm_size()).value_or(-1) != 0) {
    Json memory = {{"medium", "Memory"}};
    SetIfAny(memory, "sizeLimit", options.shm_size());
    AddVolume(spec, "slipway-shm", "/dev/shm", {{"emptyDir", memory}});
  }
}

void SetCommand(const Job& job, const Role& role, LauncherPlan plan, Json& spec) {
  std::vector<std::string> words = ShellArguments(job.group, role, kTerminationLog);
  plan.runs_shell = !words.empty();
  if (plan.runs_shell) {
    words.insert(words.begin(), "/bin/sh");
  } else {
    words = role.command;
  }
  Json argv = Json::array();
  for (const std::string& word : words) argv.push_back(Literal(word));
  if (plan.peers.empty() &&
      shell::KindOf(shell::ProgramName(words)) == shell::ProgramKind::kProgram) {
    // A lone program needs no launcher, and so no shell in its image. It must not be process 1,
    // which ignores a SIGTERM that it does not handle.
    spec["containers"][0]["command"] = std::move(argv);
    spec["shareProcessNamespace"] = true;
    return;
  }
  if (const auto point = job.group.FindMeetingPoint(); point && point->role == &role) {
    plan.meeting = point;
    plan.port = job.group.framework->default_port;
  }
  spec["containers"][0]["command"] = {"/bin/sh", "-c", Literal(LauncherScript(plan)), "slipway"};
  spec["containers"][0]["args"] = std::move(argv);
  if (plan.peers.empty()) return;
  Json item = {{"path", kPeerEndedFile}};
  item["fieldRef"]["fieldPath"] =
      absl::StrCat("metadata.annotations['", kPeerEndedAnnotation, "']");
  Json volume;
  volume["downwardAPI"]["items"].push_back(std::move(item));
  AddVolume(spec, "slipway-launcher", kLauncherDirectory, std::move(volume));
}

// What Slipway relies on, and so sets after both the user and the admin.
void Seal(const Job& job, const Role& role, const PodSettings& settings,
          const std::string& container, Json& pod) {
  Json& labels = pod["metadata"]["labels"];
  labels.update(AttemptLabels(job, settings));
  labels[kRoleLabel] = RoleInName(role.name);
  // Where a role has more replicas, each pod gets this label once it exists.
  labels.erase(kIndexLabel);
  if (role.replicas == 1) labels[kIndexLabel] = "0";
  pod["metadata"]["annotations"][kContainerAnnotation] = container;
  pod["spec"]["containers"][0]["name"] = container;
  pod["spec"]["restartPolicy"] = "Never";
}

}  // namespace

std::string Literal(absl::string_view text) { return absl::StrReplaceAll(text, {{"$", "$$"}}); }

Json ObjectMetadata(const Job& job, const PodSettings& settings, const std::string& name) {
  const v1::Meta& meta = job.plan.spec().meta();
  return {
      {"name", name},
      {"namespace", meta.namespace_()},
      {"labels", AttemptLabels(job, settings)},
      {"annotations", {{"slipway.io/name", meta.name()}, {"slipway.io/owner", job.plan.owner()}}}};
}

std::vector<Json> PodTemplates(const Job& job, const PodSettings& settings,
                               const PodConventions& conventions) {
  const std::vector<Role>& roles = job.group.roles;
  const bool alone = roles.size() == 1 && roles.front().replicas == 1;
  std::vector<HostRange> peers;
  if (!alone) {
    for (const Role& role : roles) {
      HostRange& hosts = peers.emplace_back(conventions.hosts(role));
      hosts.variable = HostsVariable(role);
      hosts.port = job.group.framework->default_port;
    }
  }

  const auto address_of = [&](const Role& role, int index) {
    const HostRange hosts = conventions.hosts(role);
    // Without the suffix it is the pod's own host name, which resolves without DNS.
    return Address{absl::StrCat(hosts.prefix, index, alone ? "" : hosts.suffix),
                   absl::StrCat(job.group.framework->default_port)};
  };
  const auto wired = WireGroup(job.group, job.plan.experiment_id(), job.plan.attempt(), address_of);

  std::vector<Json> templates;
  for (const Role& role : roles) {
    const v1::KubernetesOptions options = OptionsOf(job, role);
    std::vector<Variable> variables = wired[templates.size()];
    DropOverriddenDefaults(
        role,
        [&options](const std::string& name) { return options.secret_env_vars().contains(name); },
        variables);
    std::erase_if(variables, [&peers](const Variable& variable) {
      return std::ranges::count(peers, variable.name, &HostRange::variable) > 0;
    });
    std::vector<Variable> exports;
    std::ranges::copy_if(variables, std::back_inserter(exports), [&](const Variable& variable) {
      return variable.index_offset.value_or(0) != 0 ||
             conventions.contested_variables.contains(variable.name);
    });

    Json pod;
    pod["metadata"]["labels"] = Json::object();
    pod["spec"]["containers"].push_back(
        {{"name", kMainContainer},
         {"image", role.image},
         {"env", Variables(role, options, variables, conventions.index_field)},
         {"resources",
          ResourceRequirements(role.resources, settings.backend.memory_limit_factor)}});
    // A Service named "master" would otherwise set MASTER_PORT.
    pod["spec"]["enableServiceLinks"] = false;
    pod["spec"]["terminationGracePeriodSeconds"] =
        absl::ToInt64Seconds(absl::Ceil(settings.backend.stop_grace, absl::Seconds(1)));
    SetCommand(job, role, {exports, peers, settings.backend.stop_grace}, pod["spec"]);
    ApplyOptions(options, pod);
    AddFiles(job, settings, pod["spec"]);
    if (settings.patch) ApplyPodPatch(*settings.patch, pod);
    Seal(job, role, settings, conventions.container, pod);
    templates.push_back(std::move(pod));
  }
  return templates;
}

}  // namespace slipway::submitter::kubernetes
