#include "services/submitter/backends/kubernetes/render/pod_template.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/shell/programs.h"
#include "common/spec/pod_options.h"
#include "common/spec/quantity.h"
#include "services/submitter/backend/command/shell_call.h"
#include "services/submitter/backend/probe.h"
#include "services/submitter/backends/kubernetes/render/code.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/backends/kubernetes/render/pod_options.h"
#include "services/submitter/backends/kubernetes/render/pod_patch.h"
#include "services/submitter/backends/kubernetes/render/secrets.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr char kIndexVariable[] = "SLIPWAY_INDEX";
constexpr char kRankVariable[] = "SLIPWAY_RANK";

Json AttemptLabels(const Job& job, const PodSettings& settings) {
  Json labels = {{"app.kubernetes.io/managed-by", "slipway"},
                 {kInstallationLabel, job.plan.installation_id()},
                 {kExperimentLabel, job.plan.experiment_id()},
                 {kAttemptLabel, absl::StrCat(job.plan.attempt())}};
  if (!settings.submitter_id.empty()) labels[kSubmitterLabel] = settings.submitter_id;
  return labels;
}

Json Variables(const Role& role, const v1::KubernetesOptions& options,
               const std::vector<Variable>& wired, const std::string& index_field) {
  std::map<std::string, Json> sources;
  for (const auto& [name, value] : role.env_vars) sources[name] = {{"value", Literal(value)}};
  for (const auto& [name, secret] : options.secret_env_vars()) {
    sources[name]["valueFrom"]["secretKeyRef"] = {{"name", secret.name()}, {"key", secret.key()}};
    sources[name].erase("value");
  }
  bool uses_rank = false;
  for (const Variable& variable : wired) {
    const bool is_rank = variable.index_offset.value_or(0) != 0;
    if (is_rank && !role.runs_entrypoint()) {
      sources.erase(variable.name);
      continue;
    }
    uses_rank |= is_rank;
    const std::string number =
        variable.index_offset ? absl::StrCat("$(", is_rank ? kRankVariable : kIndexVariable, ")")
                              : "";
    sources[variable.name] = {
        {"value", Literal(variable.prefix) + number + Literal(variable.suffix)}};
  }

  // These come first, because a variable can refer only to those before it.
  Json list = Json::array();
  const auto add_field = [&](const char* name, const std::string& path) {
    sources.erase(name);
    list.push_back({{"name", name}});
    list.back()["valueFrom"]["fieldRef"]["fieldPath"] = path;
  };
  add_field(kIndexVariable, index_field);
  if (uses_rank)
    add_field(kRankVariable, absl::StrCat("metadata.annotations['", kRankAnnotation, "']"));
  for (auto& [name, source] : sources) {
    source["name"] = name;
    list.push_back(std::move(source));
  }
  return list;
}

void AddFiles(const Job& job, const PodSettings& settings, Json& spec) {
  for (const Volume& volume : job.mounts.storage) {
    Json mount = AddStorage(volume, spec);
    spec["containers"][0]["volumeMounts"].push_back(std::move(mount));
  }
  AddCode(
      job, settings, [&spec](const Volume& volume) { return AddStorage(volume, spec); }, spec);
}

// With no way to name the image's entrypoint, no launcher can be put in front of it.
void SetEntrypoint(const Role& role, const std::vector<Variable>& variables, Json& pod) {
  Json& spec = pod["spec"];
  for (const std::string& word : role.entrypoint_args)
    spec["containers"][0]["args"].push_back(Literal(word));
  spec["shareProcessNamespace"] = true;
  const auto rank = std::ranges::find_if(
      variables, [](const Variable& one) { return one.index_offset.value_or(0) != 0; });
  if (rank == variables.end()) return;
  pod["metadata"]["annotations"][kRankAnnotation] = absl::StrCat(rank->index_offset.value_or(0));
  AddStartGate(spec);
}

void MountLauncherFiles(bool has_peers, Json& pod) {
  pod["metadata"]["annotations"][kStackHookAnnotation] = kStackHook;
  Json volume;
  const auto add = [&volume](const char* file, const char* annotation) {
    Json item = {{"path", file}};
    item["fieldRef"]["fieldPath"] = absl::StrCat("metadata.annotations['", annotation, "']");
    volume["downwardAPI"]["items"].push_back(std::move(item));
  };
  if (has_peers) add(kPeerEndedFile, kPeerEndedAnnotation);
  add(kStackHookFile, kStackHookAnnotation);
  AddVolume(pod["spec"], "slipway-launcher", kLauncherDirectory, std::move(volume));
}

void SetCommand(const Job& job, const Role& role, LauncherPlan plan, Json& pod) {
  Json& spec = pod["spec"];
  std::vector<std::string> words = ShellArguments(job.group, role, kTerminationLog);
  plan.runs_shell = !words.empty();
  if (plan.runs_shell) {
    words.insert(words.begin(), "/bin/sh");
  } else {
    words = role.command;
  }
  Json argv = Json::array();
  for (const std::string& word : words) argv.push_back(Literal(word));
  if (const int stall = job.plan.spec().run_policy().stall_timeout_seconds(); stall > 0) {
    plan.flush_seconds = std::clamp(stall / 4, 1, 60);
  }
  plan.qualifies_master =
      job.group.framework == &kPyTorch && !plan.peers.empty() && !plan.peers.front().suffix.empty();
  if (plan.peers.empty() && plan.flush_seconds == 0 &&
      shell::KindOf(shell::ProgramName(words)) == shell::ProgramKind::kProgram) {
    // A lone program needs no launcher, and so no shell in its image. It must not be process 1,
    // which ignores a SIGTERM that it does not handle.
    if (shell::IsPython(words.front())) {
      argv.insert(argv.begin(), {Literal(words.front()), "-c", HookingCode()});
      MountLauncherFiles(/*has_peers=*/false, pod);
    }
    spec["containers"][0]["command"] = std::move(argv);
    spec["shareProcessNamespace"] = true;
    return;
  }
  if (const auto point = job.group.FindMeetingPoint(); point && point->role == &role) {
    plan.meeting = point;
    plan.port = job.group.framework->default_port;
  }
  spec["containers"][0]["command"] = {"/bin/sh", "-c", Literal(LauncherScript(plan)),
                                      kLauncherName};
  spec["containers"][0]["args"] = std::move(argv);
  MountLauncherFiles(!plan.peers.empty(), pod);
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

std::string Literal(absl::string_view text) { return absl::StrReplaceAll(text, {{"$", "$$"}}); }

void AddStartGate(Json& pod_spec) {
  if (!HasStartGate(pod_spec)) pod_spec["schedulingGates"].push_back({{"name", kStartGate}});
}

bool HasStartGate(const Json& pod_spec) {
  const Json& gates = Field(pod_spec, {"schedulingGates"});
  return std::any_of(gates.begin(), gates.end(),
                     [](const Json& gate) { return Text(gate, {"name"}) == kStartGate; });
}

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
    v1::KubernetesOptions options =
        PodOptionsOf(job.plan.spec(), job.plan.spec().spec().at(role.name));
    for (const auto& [name, secret] : job.plan.spec().meta().secrets()) {
      auto& source = (*options.mutable_secret_env_vars())[name];
      source.set_name(VariablesSecretName(job));
      source.set_key(name);
    }
    std::vector<Variable> variables = wired[templates.size()];
    DropOverriddenDefaults(
        role,
        [&options](const std::string& name) { return options.secret_env_vars().contains(name); },
        variables);
    std::erase_if(variables, [&](const Variable& variable) {
      return !role.runs_entrypoint() &&
             std::ranges::count(peers, variable.name, &HostRange::variable) > 0;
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
    if (role.runs_entrypoint()) {
      SetEntrypoint(role, variables, pod);
    } else {
      SetCommand(job, role, {exports, peers, settings.backend.stop_grace}, pod);
    }
    ApplyOptions(options, pod);
    AvoidNodes(job, pod["spec"]);
    AddFiles(job, settings, pod["spec"]);
    settings.gang_scheduler.Enrol(job, pod);
    if (settings.patch) ApplyPodPatch(*settings.patch, pod);
    SettleCodeContainer(pod["spec"]);
    settings.adaptation.Apply(pod);
    Seal(job, role, settings, conventions.container, pod);
    templates.push_back(std::move(pod));
  }
  return templates;
}

}  // namespace slipway::submitter::kubernetes
