#include "services/submitter/logs/log_feeds.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/match.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/logs/log_reader.h"

namespace slipway::submitter {

class LogFeeds::Feed : public Source<v1::StreamLogsResponse> {
 public:
  Feed(LogFeeds& owner, v1::StreamLogsRequest request, Wake wake)
      : owner_(owner),
        request_(std::move(request)),
        key_{request_.id(), request_.attempt()},
        wake_(std::move(wake)),
        entry_(owner.feeds_.emplace(request_.id(), this)) {}

  ~Feed() override {
    owner_.unsent_bytes_ -= unsent_bytes_;
    owner_.feeds_.erase(entry_);
  }

  absl::StatusOr<Pulled> Pull(v1::StreamLogsResponse& batch) override {
    owner_.unsent_bytes_ -= std::exchange(unsent_bytes_, 0);
    if (owner_.closed_) return absl::UnavailableError("the submitter is shutting down");
    if (abandoned_) return Pulled::kEnd;
    if (std::exchange(stale_, false)) RETURN_IF_ERROR(CatchUp());
    while (!unread_.empty()) {
      Log& log = *unread_.front();
      ASSIGN_OR_RETURN(log.unread, log.reader.Read(batch, owner_.NextBatchBytes()));
      if (!log.unread) {
        unread_.pop_front();
        continue;
      }
      // Live logs take turns, so that a flood from one replica hides no other.
      if (live()) {
        unread_.pop_front();
        unread_.push_back(&log);
      }
      unsent_bytes_ = log.reader.last_batch_bytes();
      owner_.unsent_bytes_ += unsent_bytes_;
      batch.set_role(log.replica.role);
      batch.set_index(log.replica.index);
      batch.set_attempt(key_.attempt);
      return Pulled::kMessage;
    }
    if (live()) return Pulled::kNothingYet;
    // Also for a log that expired while it was being read, which would else just end short.
    RETURN_IF_ERROR(owner_.store_.RequireUnexpired(key_));
    return Pulled::kEnd;
  }

  void Reconsider() {
    stale_ = true;
    wake_();
  }

  void Abandon() {
    abandoned_ = true;
    wake_();
  }

 private:
  struct Log {
    ReplicaId replica;
    LogReader reader;
    // Whether it is in `unread_`.
    bool unread = false;
    DirectoryWatcher::Subscription subscription;
  };

  bool live() const { return request_.follow() && stage_ != AttemptStage::kEnded; }

  absl::Status CatchUp() {
    ASSIGN_OR_RETURN(AttemptStage standing, owner_.inquire_(key_));
    stage_ = standing.stage;
    if (stage_ == AttemptStage::kNotOrdered) {
      request_.clear_tail_lines();  // The present end of each log is its beginning.
      return absl::OkStatus();
    }
    if (logs_.empty()) {
      if (stage_ == AttemptStage::kEnded) standing.replicas = owner_.store_.Replicas(key_);
      for (const ReplicaId& replica : standing.replicas) {
        if (Selects(replica)) RETURN_IF_ERROR(Add(replica));
      }
    }
    for (Log& log : logs_) {
      if (stage_ == AttemptStage::kEnded) log.reader.NoteComplete();
      MarkUnread(log);
    }
    return absl::OkStatus();
  }

  bool Selects(const ReplicaId& replica) const {
    return (request_.role().empty() || absl::EqualsIgnoreCase(request_.role(), replica.role)) &&
           (!request_.has_index() || request_.index() == replica.index);
  }

  absl::Status Add(const ReplicaId& replica) {
    const std::string directory = owner_.store_.Directory(key_, replica);
    Log& log = logs_.emplace_back(Log{replica, LogReader(directory, request_.plain())});
    const auto position = std::ranges::find_if(request_.after(), [&](const v1::LogPosition& at) {
      return at.index() == replica.index && absl::EqualsIgnoreCase(at.role(), replica.role);
    });
    if (position != request_.after().end()) {
      log.reader.Seek(position->offset());
    } else if (request_.has_tail_lines()) {
      RETURN_IF_ERROR(log.reader.SeekToTail(request_.tail_lines()));
    }
    if (stage_ == AttemptStage::kEnded) return absl::OkStatus();
    if (!live()) return log.reader.StopAtPresentEnd();
    RETURN_IF_ERROR(MakeDirectories(directory));
    const auto on_write = [this, &log] {
      if (MarkUnread(log)) wake_();
    };
    ASSIGN_OR_RETURN(log.subscription, owner_.watcher_.Watch(directory, on_write));
    return absl::OkStatus();
  }

  // False if it was already.
  bool MarkUnread(Log& log) {
    if (std::exchange(log.unread, true)) return false;
    unread_.push_back(&log);
    return true;
  }

  LogFeeds& owner_;
  v1::StreamLogsRequest request_;
  const AttemptKey key_;
  const Wake wake_;
  const std::multimap<std::string, Feed*>::iterator entry_;
  AttemptStage::Stage stage_ = AttemptStage::kNotOrdered;
  // Of its last batch, until it is asked for the next.
  size_t unsent_bytes_ = 0;
  bool stale_ = true;
  bool abandoned_ = false;
  std::deque<Log> logs_;
  std::deque<Log*> unread_;
};

absl::StatusOr<std::unique_ptr<Source<v1::StreamLogsResponse>>> LogFeeds::Open(
    const v1::StreamLogsRequest& request, Wake wake) {
  RETURN_IF_ERROR(CheckKey({request.id(), request.attempt()}));
  if (request.tail_lines() < 0) return absl::InvalidArgumentError("tail_lines: cannot be negative");
  return std::make_unique<Feed>(*this, request, std::move(wake));
}

// A client that does not read keeps its last batch in memory at every hop, as messages of many
// times that size. So batches shrink as more of them wait.
size_t LogFeeds::NextBatchBytes() const {
  constexpr size_t kBudget = 2 << 20;
  constexpr size_t kSmallest = 2 << 10;
  return std::clamp((kBudget - std::min(kBudget, unsent_bytes_)) / 8, kSmallest,
                    LogReader::kLargestBatch);
}

void LogFeeds::Reconsider(const std::string& experiment_id) {
  const auto [begin, end] = feeds_.equal_range(experiment_id);
  for (auto entry = begin; entry != end; ++entry) entry->second->Reconsider();
}

void LogFeeds::Abandon(const std::string& experiment_id) {
  const auto [begin, end] = feeds_.equal_range(experiment_id);
  for (auto entry = begin; entry != end; ++entry) entry->second->Abandon();
}

void LogFeeds::Close() {
  closed_ = true;
  for (const auto& [experiment_id, feed] : feeds_) feed->Reconsider();
}

}  // namespace slipway::submitter
