#include "services/submitter/backends/kubernetes/pod.h"

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backends/kubernetes/render/names.h"
#include "services/submitter/logs/log_reader.h"

namespace slipway::submitter::kubernetes {

Pod::Pod(const Cluster& cluster, const AttemptKey& key, std::optional<ReplicaId> replica,
         ObjectRef ref, std::function<void()> on_change)
    : cluster_(cluster),
      key_(key),
      replica_(std::move(replica)),
      ref_(std::move(ref)),
      on_change_(std::move(on_change)) {}

void Pod::Update(const Json& pod) {
  seen_ = cluster_.client.loop().Now();
  PodDiagnosis next = DiagnosePod(pod);
  // A list may have overtaken the watch.
  const bool older = (diagnosis_.started && !next.started && !next.ended) ||
                     (diagnosis_.ended && !next.ended) || (diagnosis_.deleting && !next.deleting);
  if (older || !exists_) return;
  diagnosis_ = std::move(next);

  if (!replica_) return Terminate();
  if (HasStartGate(Field(pod, {"spec"}))) {
    if (int first = 0;
        absl::SimpleAtoi(Text(pod, {"metadata", "annotations", kRankAnnotation}), &first)) {
      rank_ = first + replica_->index;
    }
    Want(start_);
  }
  if (Text(pod, {"metadata", "labels", kIndexLabel}).empty()) Want(labelling_);
  if (diagnosis_.started && !std::exchange(log_opened_, true)) FollowLog();
  if (diagnosis_.ended) Abandon();
}

void Pod::FollowLog() {
  absl::StatusOr<LogWriter> writer = cluster_.logs.OpenWriter(key_, *replica_);
  if (!writer.ok()) {
    log::Error("cannot store a log", {{"pod", ref_.name}, {"error", writer.status()}});
    return;
  }
  // A replica that waits for its peers writes little, so its note is near the end.
  constexpr int kLinesWithNote = 100;
  for (const TailLine& line : LastLines(cluster_.logs.Directory(key_, *replica_), kLinesWithNote)) {
    for (std::string& note : ReadNotes(line.text)) stored_note_ = std::move(note);
  }
  ApiRequest request = GetRequest(ref_);
  request.path += "/log";
  request.query["container"] = diagnosis_.container;
  log_ = std::make_unique<LogFollower>(cluster_.client, std::move(request), *std::move(writer),
                                       diagnosis_.ended, on_change_);
}

v1::Replica Pod::Describe() const {
  v1::Replica replica = diagnosis_.replica;
  const std::string& note = log_ && log_->note() ? *log_->note() : stored_note_;
  if (replica.state() == v1::REPLICA_STATE_RUNNING && note != kMetNote) {
    replica.set_message(ToUtf8(note));
  }
  if (HasLogTrouble() && replica.message().empty() &&
      (running() || replica.state() == v1::REPLICA_STATE_SUCCEEDED)) {
    const bool goes_on = running() && log_->writer().is_blocked();
    replica.set_message(std::string(goes_on ? kLosingOutputNote : kLostOutputNote));
  }
  if (replica.state() == v1::REPLICA_STATE_RUNNING && diagnosis_.node_lost) {
    replica.set_message(absl::StrCat("is on node ", replica.node(), ", which does not answer"));
  }
  if (diagnosis_.removal.is_deletion && deletion_ != Change::kNotWanted) MarkStopped(replica);
  return replica;
}

void Pod::Vanish() {
  exists_ = false;
  step_ = nullptr;
  if (log_) log_->FinishWithoutPod();
}

void Pod::Release() {
  if (!diagnosis_.ended) Want(release_);
}

void Pod::Announce() {
  if (!diagnosis_.ended && release_ == Change::kNotWanted) Want(announcement_);
}

void Pod::Terminate() {
  if (!diagnosis_.ended && !diagnosis_.deleting) Want(termination_);
}

void Pod::Delete() {
  if (!diagnosis_.deleting) Want(deletion_);
}

void Pod::Abandon() {
  if (log_) unreachable() ? log_->FinishWithoutPod() : log_->Finish();
}

void Pod::Want(Change& change) {
  if (change != Change::kNotWanted) return;
  change = Change::kWanted;
  SendChanges();
}

void Pod::SendChanges() {
  if (step_ || !exists_) return;
  std::vector<Change*> changes;
  const auto include = [&changes](Change& change) {
    if (change == Change::kWanted) changes.push_back(&change);
    return change == Change::kWanted;
  };
  Json patch;
  if (include(labelling_)) patch["metadata"]["labels"][kIndexLabel] = absl::StrCat(replica_->index);
  if (include(start_)) {
    if (rank_) patch["metadata"]["annotations"][kRankAnnotation] = absl::StrCat(*rank_);
    patch["spec"]["schedulingGates"].push_back({{"name", kStartGate}, {"$patch", "delete"}});
  }
  if (include(announcement_))
    patch["metadata"]["annotations"][kPeerEndedAnnotation] = kPeersStarted;
  if (include(release_)) patch["metadata"]["annotations"][kPeerEndedAnnotation] = kPeerEnded;
  if (include(termination_)) patch["spec"]["activeDeadlineSeconds"] = 1;
  const bool deletes = include(deletion_);
  if (changes.empty()) return;

  ApiRequest request = deletes ? DeleteRequest(ref_) : MergePatchRequest(ref_, std::move(patch));
  step_ = cluster_.client.Call(std::move(request), [this, changes](const ApiResponse& response) {
    // An API server that has just started forbids all. A pod that is not told may wait for ever.
    const bool must_arrive = termination_ == Change::kNotWanted && deletion_ == Change::kNotWanted;
    if (response.transient() || (must_arrive && response.code == http::kForbidden)) {
      step_ = cluster_.client.loop().After(backoff_.Next(), [this] {
        step_ = nullptr;
        SendChanges();
      });
      return;
    }
    step_ = nullptr;
    for (Change* change : changes) *change = Change::kDone;
    if (!response.ok() && response.code != http::kNotFound) {
      log::Warning("cannot change a pod", {{"pod", ref_.name}, {"error", response.message}});
      // A deletion stops it too, although a restart now could lose the end of its log.
      if (termination_ == Change::kDone) Delete();
    }
    SendChanges();
  });
}

}  // namespace slipway::submitter::kubernetes
