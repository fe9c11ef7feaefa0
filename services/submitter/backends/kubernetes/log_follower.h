#pragma once

#include <functional>
#include <optional>
#include <string>

#include "services/submitter/backends/kubernetes/client/api_client.h"
#include "services/submitter/backends/kubernetes/log_cursor.h"
#include "services/submitter/logs/log_writer.h"

namespace slipway::submitter::kubernetes {

// Copies a container's log into the log store as it is written, across broken streams. It lives on
// the loop's thread.
class LogFollower {
 public:
  // `on_change` hears when `saved`, `interrupted` or `note` may have changed; it must not destroy
  // this. With `ended`, it begins as after Finish.
  LogFollower(ApiClient& client, ApiRequest request, LogWriter writer, bool ended,
              std::function<void()> on_change);

  // The container has ended, or is given up: reads what is left, and no more.
  void Finish();
  // The pod is gone or out of reach, and its name may pass to another: takes only what an open
  // stream still brings.
  void FinishWithoutPod();

  // Whether the log is whole, or as whole as it will be.
  bool saved() const { return saved_; }
  bool interrupted() const { return interrupted_; }
  const LogWriter& writer() const { return writer_; }
  // The launcher's latest note in what this has copied, if there was one.
  const std::optional<std::string>& note() const { return note_; }

 private:
  void Open();
  void OnData(absl::string_view bytes);
  void OnClosed(bool followed, const ApiResponse& response);
  void AwaitQuiet();
  void Save();
  void SetInterrupted(bool interrupted);
  void Note(const absl::Status& written);

  ApiClient& client_;
  const ApiRequest request_;
  LogWriter writer_;
  LogCursor cursor_;
  const std::function<void()> on_change_;

  bool finishing_;
  bool pod_gone_ = false;
  bool following_ = false;
  bool saved_ = false;
  bool interrupted_ = false;
  bool write_failed_ = false;
  absl::Time refused_since_ = absl::InfiniteFuture();
  absl::Time last_data_ = absl::InfinitePast();
  std::optional<std::string> note_;
  Backoff backoff_{kApiBackoff};
  OperationHandle step_;
  OperationHandle quiet_timer_;
};

}  // namespace slipway::submitter::kubernetes
