#include "services/submitter/api/curve_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/status_macros.h"
#include "common/spec/frameworks/framework.h"
#include "common/spec/names.h"
#include "services/submitter/logs/curve_recorder.h"
#include "services/submitter/provisioning/directories.h"

namespace slipway::submitter {
namespace {

// The spec of an attempt that has ended is gone, so the leader is told by the names of the roles:
// a Chief or Master, else the first Worker, else the first replica by name.
Duty DutyOf(const ReplicaId& replica) {
  for (const Framework* framework : AllFrameworks()) {
    if (const RoleRule* rule = framework->FindRole(replica.role)) return rule->duty;
  }
  return Duty::kAssistant;
}

// Workers mostly repeat the leader's lines, but a role with a task of its own has its own series.
absl::Status AddAttempt(const LogStore& logs, const AttemptKey& key, Curves& all) {
  const std::vector<ReplicaId> replicas = logs.Replicas(key);
  if (replicas.empty()) return absl::OkStatus();
  const ReplicaId& leader = *std::ranges::min_element(replicas, {}, DutyOf);
  ASSIGN_OR_RETURN(const Curves leaders, ReadCurves(logs.Directory(key, leader)));
  all.Append(leaders);
  bool sampled = false;
  for (const ReplicaId& replica : replicas) {
    const bool counts = replica.index == 0 && DutyOf(replica) > Duty::kWorker;
    if (replica == leader || (sampled && !counts)) continue;
    ASSIGN_OR_RETURN(const Curves curves, ReadCurves(logs.Directory(key, replica)));
    if (counts) all.Append(curves, absl::AsciiStrToLower(replica.role) + "/");
    if (counts || curves.series().empty()) continue;
    // One is enough, and a wide job has too many to read.
    sampled = true;
    for (const auto& [name, points] : curves.series()) {
      if (leaders.series().contains(name)) continue;
      all.Warn(absl::StrCat("\"", name, "\" of ", ReplicaName(replica.role, replica.index),
                            " was left out: print it on ", ReplicaName(leader.role, leader.index)));
      break;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Curves> CurveReader::Read(const internal::v1::CurveSource& source,
                                         const std::vector<std::string>& names) {
  ASSIGN_OR_RETURN(Curves curves, ReadLines(source));
  const auto is_found = [&curves](const std::string& name) {
    return curves.series().contains(name);
  };
  if (!names.empty() && std::ranges::all_of(names, is_found)) return curves;
  const absl::Status added = AddEventFiles(source, curves);
  if (!names.empty()) RETURN_IF_ERROR(added);
  if (!added.ok()) curves.Warn(absl::StrCat("event files were left out: ", added.message()));
  return curves;
}

absl::StatusOr<Curves> CurveReader::ReadAll(const Job& job) {
  internal::v1::CurveSource source;
  source.add_experiment_ids(job.plan.experiment_id());
  *source.mutable_directory() = job.directory();
  ASSIGN_OR_RETURN(Curves curves, ReadLines(source));
  RETURN_IF_ERROR(AddEventFiles(source, curves));
  return curves;
}

absl::StatusOr<Curves> CurveReader::ReadLines(const internal::v1::CurveSource& source) const {
  Curves all;
  for (const std::string& id : source.experiment_ids()) {
    RETURN_IF_ERROR(CheckExperimentId(id));
    Curves own;
    for (const int attempt : logs_.Attempts(id)) {
      RETURN_IF_ERROR(AddAttempt(logs_, {id, attempt}, own));
      own.Thin();
    }
    all.Continue(std::move(own));
    all.Thin();
    if (logs_.HasExpiredAttempts(id)) {
      all.Warn("training curves have expired with their logs (keepLogs)");
    }
  }
  return all;
}

// A series that has metric lines keeps those alone.
absl::Status CurveReader::AddEventFiles(const internal::v1::CurveSource& source, Curves& curves) {
  constexpr absl::Duration kPatience = absl::Seconds(5);
  RETURN_IF_ERROR(CheckExperimentId(source.directory().experiment_id()));
  Violations unused;
  const auto layout = provisioning::LayOut(*config_, source.directory(), unused);
  if (!layout || layout->storage->local_path.empty()) return absl::OkStatus();
  const absl::Time until =
      source.has_resume_time() ? FromProto(source.resume_time()) : absl::InfiniteFuture();
  const auto read = [layout = *layout, until, files = FilesOf(layout->JobLocation())] {
    const auto directory =
        provisioning::OpenDirectory(*layout.storage, layout.job(), provisioning::IfMissing::kFail);
    return directory.ok() ? files->Read(directory->get(), until) : Curves();
  };
  const std::optional<Curves> found = workers_.Of(*layout->storage).Call(kPatience, read);
  if (!found) return absl::DeadlineExceededError(provisioning::DescribeHang(*layout->storage));
  for (const auto& [name, points] : found->series()) {
    if (curves.series().contains(name)) continue;
    for (const Curves::Point& point : points) curves.Add(name, point);
  }
  for (const std::string& warning : found->warnings()) curves.Warn(warning);
  curves.Thin();
  return absl::OkStatus();
}

std::shared_ptr<provisioning::EventFiles> CurveReader::FilesOf(const std::string& location) {
  constexpr size_t kMostRemembered = 128;
  const MutexLock lock(mutex_);
  const auto found = std::ranges::find(recent_, location, [](auto& one) { return one.first; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.emplace_front(location, std::make_shared<provisioning::EventFiles>());
    if (recent_.size() > kMostRemembered) recent_.pop_back();
  }
  return recent_.front().second;
}

}  // namespace slipway::submitter
