#include "gateway/submarine/experiment_view.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/proto_time.h"
#include "common/spec/frameworks/framework.h"
#include "common/spec/names.h"
#include "common/spec/resources.h"
#include "common/spec/violations.h"
#include "gateway/json/printer.h"

namespace slipway::gateway::submarine {
namespace {

using Json = nlohmann::ordered_json;

constexpr absl::string_view kStatusWords[] = {"Accepted",  "Created", "Running",
                                              "Succeeded", "Failed",  "Deleted"};

Json TimeJson(bool known, const google::protobuf::Timestamp& time) {
  if (!known) return nullptr;
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", FromProto(time), absl::UTCTimeZone());
}

void FillWithNull(Json& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) object.emplace(key, nullptr);
}

Json SpecJson(const v1::Experiment& experiment) {
  std::string text;
  AppendJson(experiment.spec(), Unpopulated::kOmit, text);
  Json spec = Json::parse(text);

  Json& meta = spec["meta"];
  meta["experimentId"] = experiment.id();
  FillWithNull(meta, {"name", "namespace", "framework", "cmd"});
  meta.emplace("envVars", Json::object());
  meta.emplace("tags", Json::array());
  FillWithNull(spec["environment"], {"name", "dockerImage", "kernelSpec", "description", "image"});
  for (const auto& [role, task_spec] : experiment.spec().spec()) {
    Json& task = spec["spec"][role];
    FillWithNull(task, {"replicas", "resources", "name", "image", "cmd", "envVars"});
    const Resources resources = Resources::Parse(task_spec.resources()).value_or(Resources());
    task["resourceMap"] = resources.quantities();
  }
  FillWithNull(spec, {"code", "experimentHandlerSpec"});
  return spec;
}

const v1::Attempt* LastWithReplicas(const v1::ExperimentStatus& status) {
  const auto last = std::find_if(status.attempts().rbegin(), status.attempts().rend(),
                                 [](const v1::Attempt& one) { return !one.replicas().empty(); });
  return last == status.attempts().rend() ? nullptr : &*last;
}

}  // namespace

absl::string_view StatusWord(const v1::ExperimentStatus& status) {
  if (status.phase() == v1::PHASE_SUCCEEDED) return "Succeeded";
  if (status.phase() == v1::PHASE_FAILED) return "Failed";
  // Submarine stops a job only by deleting it, and its client's wait ends at this word.
  if (status.phase() == v1::PHASE_CANCELLED) return "Deleted";
  if (status.phase() == v1::PHASE_RUNNING || status.has_start_time()) return "Running";
  return LastWithReplicas(status) == nullptr ? "Accepted" : "Created";
}

absl::StatusOr<absl::string_view> ParseStatusWord(absl::string_view text) {
  if (text.empty()) return absl::string_view();
  for (const absl::string_view word : kStatusWords) {
    if (absl::EqualsIgnoreCase(word, text)) return word;
  }
  return BadRequest(
      "status", absl::StrCat("\"", text, "\" is not one of ", absl::StrJoin(kStatusWords, ", ")));
}

std::string ExperimentJson(const v1::Experiment& experiment, Occasion occasion) {
  const v1::ExperimentStatus& status = experiment.status();
  const bool read = occasion == Occasion::kRead;
  absl::string_view word = occasion == Occasion::kCreate ? "Accepted" : "Deleted";
  if (read) word = StatusWord(status);

  Json json;
  json["experimentId"] = experiment.id();
  json["uid"] = experiment.id();
  json["status"] = std::string(word);
  json["acceptedTime"] = TimeJson(occasion != Occasion::kDelete, experiment.create_time());
  json["createdTime"] = TimeJson(read, experiment.create_time());
  json["runningTime"] = TimeJson(read && status.has_start_time(), status.start_time());
  json["finishedTime"] = TimeJson(read && status.has_end_time(), status.end_time());
  json["spec"] = SpecJson(experiment);
  // Submarine has no place for why a job waits or has failed, or for warnings.
  FillWithNull(json, {"reason", "message"});
  if (status.reason() != v1::REASON_UNSPECIFIED) json["reason"] = ReasonWord(status.reason());
  if (!status.message().empty()) json["message"] = status.message();
  json["warnings"] = Json::array();
  for (const v1::Violation& warning : experiment.warnings()) {
    json["warnings"].push_back(absl::StrCat(warning.field(), ": ", warning.description()));
  }
  return json.dump();
}

std::vector<Pod> PodsOf(const v1::Experiment& experiment) {
  std::vector<Pod> pods;
  const v1::Attempt* attempt = LastWithReplicas(experiment.status());
  if (attempt == nullptr) return pods;
  for (const v1::Replica& replica : attempt->replicas()) {
    const std::string own_name =
        absl::StrCat(experiment.id(), "-", ReplicaName(replica.role(), replica.index()));
    pods.push_back({replica.pod().empty() ? own_name : replica.pod(), replica.role(),
                    replica.index(), attempt->number()});
  }
  const Framework* framework = FindFramework(experiment.spec().meta().framework());
  const auto rank = [framework](const Pod& pod) {
    const RoleRule* rule = framework == nullptr ? nullptr : framework->FindRole(pod.role);
    const bool leads = rule != nullptr && rule->duty == Duty::kLeader;
    return std::tuple(!leads, pod.role, pod.index);
  };
  std::ranges::sort(pods, {}, rank);
  return pods;
}

}  // namespace slipway::gateway::submarine
