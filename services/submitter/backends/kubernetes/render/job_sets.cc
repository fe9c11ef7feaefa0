#include "services/submitter/backends/kubernetes/render/job_sets.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "common/base/text.h"
#include "services/submitter/backends/kubernetes/render/indexed_jobs.h"
#include "services/submitter/backends/kubernetes/render/names.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr Resource kJobSets = {"jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", /*owns_pods=*/true,
                               "install JobSet, or use --backend kubernetes"};
// On a pod, it only keeps JobSet's webhook from making its priority a label. A negative one would
// be no valid label, and the pod would be refused.
constexpr char kSkipPodWebhook[] = "alpha.jobset.sigs.k8s.io/node-selector";
constexpr size_t kMaxConditionBytes = 1000;

// Once a Job has failed, the controller deletes the others' pods, and with them their logs and the
// signs of what failed first. So a Job is kept from failing: it may replace a pod, and the
// replacement stays at the gate.
void SpareOtherRoles(Json& job_spec) {
  job_spec["backoffLimitPerIndex"] = 1;
  AddStartGate(job_spec["template"]["spec"]);
}

bool HasSucceeded(const Json& job_set, const Role& role) {
  const Json& jobs = Field(job_set, {"status", "replicatedJobsStatus"});
  return std::any_of(jobs.begin(), jobs.end(), [&role](const Json& counts) {
    return Text(counts, {"name"}) == RoleInName(role.name) && Number(counts, {"succeeded"}) > 0;
  });
}

class JobSetWorkloads final : public Workloads {
 public:
  std::vector<const Resource*> kinds() const override { return {&kJobSets}; }

  // The controller finds the Service made, and so makes none. With no failure policy it restarts
  // nothing.
  std::vector<Manifest> Render(const Job& job, const PodSettings& settings) const override {
    const std::string name = AttemptName(job.key());
    Json object = OwnerObject(job, settings, kJobSets, name);
    Json& spec = object["spec"];
    spec["network"] = {
        {"enableDNSHostnames", true}, {"subdomain", name}, {"publishNotReadyAddresses", true}};
    spec["suspend"] = !job.plan.spec().kubernetes().queue_name().empty();
    for (size_t position = 0; Json & job_spec : JobSpecs(job, settings, "-0")) {
      if (job.group.roles.size() > 1) SpareOtherRoles(job_spec);
      job_spec["template"]["metadata"]["annotations"][kSkipPodWebhook] = "true";
      Json replicated = {{"name", RoleInName(job.group.roles[position++].name)}, {"replicas", 1}};
      replicated["template"]["spec"] = std::move(job_spec);
      spec["replicatedJobs"].push_back(std::move(replicated));
    }
    return WithCompanions(job, settings,
                          {HeadlessService(job, settings), {&kJobSets, name, Serialize(object)}});
  }

  void Check(const Job& /*job*/, const PodSettings& /*settings*/,
             Findings& /*findings*/) const override {}

  WorkloadStatus Read(const Job& job, const Resource& kind, const Json& object) const override {
    const std::string& name = Text(object, {"metadata", "name"});
    const Json& failed = Condition(object, "Failed");
    WorkloadStatus status;
    if (IsTrue(object, {"spec", "suspend"})) {
      NoteSuspension(object, kind, status);
    } else if (!object.contains("status")) {
      status.waiting =
          absl::StrCat("no controller has taken up JobSet ", name, "; is JobSet's running?");
    }
    for (const Role& role : job.group.roles) {
      if (!HasSucceeded(object, role)) continue;
      for (int index = 0; index < role.replicas; ++index)
        status.succeeded.push_back({role.name, index});
    }
    // A pod that fails by itself stays to show it.
    if (!failed.is_null()) {
      status.failure = {v1::REASON_PREEMPTED,
                        absl::StrCat("JobSet ", name, " has failed, and the pod that did is gone: ",
                                     Abridge(Text(failed, {"message"}), kMaxConditionBytes))};
    }
    return status;
  }

  std::string IndexOf(const Json& pod) const override { return IndexedJobs().IndexOf(pod); }
};

}  // namespace

const Workloads& JobSets() {
  static const JobSetWorkloads kWorkloads;
  return kWorkloads;
}

}  // namespace slipway::submitter::kubernetes
