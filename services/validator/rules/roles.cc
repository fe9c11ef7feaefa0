#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/wording.h"
#include "common/spec/frameworks/framework.h"
#include "services/validator/rules/names.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

// Sorted, so that the same spec always gets the same report.
using Tasks = std::map<std::string, v1::TaskSpec>;

bool Decides(Duty duty) { return duty == Duty::kLeader || duty == Duty::kWorker; }

void NormaliseCounts(v1::TaskSpec& task, const std::string& path, const Framework* framework,
                     Report& report) {
  if (!task.has_replicas()) task.set_replicas(1);
  if (task.replicas() < 0 || task.replicas() > kMaxReplicas) {
    report.Refuse(Path(path, "replicas"),
                  absl::StrCat("is ", task.replicas(), "; write 0 to ", kMaxReplicas));
    task.set_replicas(1);
  }
  if (!task.has_nproc_per_node()) return;
  if (framework != nullptr && framework != &kPyTorch) {
    report.Refuse(Path(path, "nprocPerNode"),
                  absl::StrCat("is for PyTorch's torchrun, and this is a ", framework->name,
                               " job; remove it"));
  } else if (task.nproc_per_node() < 1 || task.nproc_per_node() > kMaxProcessesPerReplica) {
    report.Refuse(
        Path(path, "nprocPerNode"),
        absl::StrCat("is ", task.nproc_per_node(), "; write 1 to ", kMaxProcessesPerReplica));
  }
}

// Empty if the framework has no such role.
std::string UsualRole(const std::string& role, const Framework& framework, Report& report) {
  const std::string path = Path("spec", role);
  if (framework.roles.empty()) return CheckName(NameKind::kRole, role, path, report) ? role : "";
  if (const RoleRule* rule = framework.FindRole(role)) return std::string(rule->name);
  std::vector<absl::string_view> names;
  for (const RoleRule& rule : framework.roles) names.push_back(rule.name);
  report.Refuse(path,
                absl::StrCat("is not a role of ", framework.name, "; ", Suggest(role, names)));
  return "";
}

void CheckDuties(const Tasks& tasks, const Framework& framework, Report& report) {
  std::string leader;
  bool decided = false;
  for (const auto& [role, task] : tasks) {
    if (task.replicas() == 0) continue;
    const RoleRule* rule = framework.FindRole(role);
    if ((rule == nullptr || Decides(rule->duty)) && !task.background()) decided = true;
    if (rule == nullptr || rule->duty != Duty::kLeader) continue;
    if (task.replicas() > 1) {
      report.Refuse(Path(Path("spec", role), "replicas"),
                    absl::StrCat("is ", task.replicas(), ", but a job has at most one ", rule->name,
                                 "; write 1, and make the others Workers"));
    }
    if (!leader.empty() && framework.FindRole(leader) != rule) {
      report.Refuse(Path("spec", role),
                    absl::StrCat("leads the job, and so does ", leader, "; keep one"));
    }
    leader = role;
  }
  if (decided) return;
  if (std::ranges::any_of(tasks, [](const auto& entry) {
        return entry.second.background() && entry.second.replicas() > 0;
      })) {
    report.Refuse("spec", "has no role that the job waits for; remove `background` from one");
    return;
  }
  std::vector<absl::string_view> deciding;
  for (const RoleRule& rule : framework.roles) {
    if (Decides(rule.duty)) deciding.push_back(rule.name);
  }
  report.Refuse("spec", absl::StrCat("has no replica whose exit ends the job; give ",
                                     deciding.empty() ? "a role" : OneOf(deciding), " a replica"));
}

// Only warnings, since a script that reads TF_CONFIG itself can use any layout.
void WarnOfTensorFlowLayout(const Tasks& tasks, Report& report) {
  std::map<std::string, std::pair<std::string, int>> by_usual_name;
  int total = 0;
  for (const auto& [role, task] : tasks) {
    const RoleRule* rule = kTensorFlow.FindRole(role);
    if (rule == nullptr || task.replicas() == 0) continue;
    by_usual_name[std::string(rule->name)] = {Path("spec", role), task.replicas()};
    total += task.replicas();
  }
  if (by_usual_name.contains("Master") && total > 1) {
    report.Warn(by_usual_name["Master"].first,
                "is a role that tf.distribute refuses, and only TensorFlow 1's Estimator knows; "
                "name it Chief");
  }
  if (by_usual_name.contains("Evaluator") && by_usual_name["Evaluator"].second > 1) {
    report.Warn(Path(by_usual_name["Evaluator"].first, "replicas"),
                "is more than the one evaluator that tf.distribute allows; write 1");
  }
  if (by_usual_name.contains("Ps") && !by_usual_name.contains("Worker")) {
    report.Warn(by_usual_name["Ps"].first,
                "has no Worker to serve, which tf.distribute's ParameterServerStrategy refuses; "
                "add one");
  }
}

}  // namespace

void NormaliseRoles(v1::ExperimentSpec& spec, Report& report) {
  if (spec.spec().empty()) {
    report.Refuse("spec", "has no roles; add one, such as Worker: {replicas: 1}");
    return;
  }
  const Framework* framework = FindFramework(spec.meta().framework());
  Tasks tasks(spec.spec().begin(), spec.spec().end());
  int replicas = 0;
  for (auto& [role, task] : tasks) {
    NormaliseCounts(task, Path("spec", role), framework, report);
    replicas += task.replicas();
  }
  if (replicas > kMaxReplicas) {
    report.Refuse("spec", OverLimit(replicas, "replicas in all", kMaxReplicas));
  }
  if (framework == nullptr) return;
  CheckDuties(tasks, *framework, report);
  if (framework == &kTensorFlow && report.ok()) WarnOfTensorFlowLayout(tasks, report);

  spec.clear_spec();
  std::map<std::string, std::string> spellings;
  for (auto& [role, task] : tasks) {
    const auto [first, is_new] = spellings.emplace(absl::AsciiStrToLower(role), role);
    if (!is_new) {
      report.Refuse(Path("spec", role), absl::StrCat("is the same role as ", Quote(first->second),
                                                     ", in another letter case; keep one"));
    }
    (*spec.mutable_spec())[UsualRole(role, *framework, report)] = std::move(task);
  }
}

}  // namespace slipway::validator
