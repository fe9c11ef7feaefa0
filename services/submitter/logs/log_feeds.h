#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/event/directory_watcher.h"
#include "services/submitter/base/source.h"
#include "services/submitter/logs/log_store.h"
#include "slipway/v1/logs.pb.h"

namespace slipway::submitter {

// Whether an attempt can still write.
struct AttemptStage {
  enum Stage { kNotOrdered, kOpen, kEnded };
  Stage stage = kNotOrdered;
  // With kOpen: all of its replicas, started or not.
  std::vector<ReplicaId> replicas;
};

// The open streams of logs. For the thread of one loop, which must be stopped before this is
// destroyed.
class LogFeeds {
 public:
  using Inquire = std::function<absl::StatusOr<AttemptStage>(const AttemptKey&)>;

  LogFeeds(EventLoop& loop, const LogStore& store, Inquire inquire)
      : store_(store), inquire_(std::move(inquire)), watcher_(loop) {}

  absl::StatusOr<std::unique_ptr<Source<v1::StreamLogsResponse>>> Open(
      const v1::StreamLogsRequest& request, Wake wake);

  // The standing of one of the experiment's attempts may have changed.
  void Reconsider(const std::string& experiment_id);

  // Ends the streams of an experiment whose logs are removed.
  void Abandon(const std::string& experiment_id);

  // Ends all streams, now and later, as UNAVAILABLE.
  void Close();

 private:
  class Feed;

  size_t NextBatchBytes() const;

  const LogStore& store_;
  const Inquire inquire_;
  DirectoryWatcher watcher_;
  // By experiment.
  std::multimap<std::string, Feed*> feeds_;
  // Of the batches that feeds have handed out, and their clients have not taken.
  size_t unsent_bytes_ = 0;
  bool closed_ = false;
};

}  // namespace slipway::submitter
