#include "tools/cli/follow.h"

#include <thread>

#include "common/base/status_macros.h"
#include "common/spec/names.h"

namespace slipway::cli {
namespace {

// Reads the logs of one attempt after another. For the thread that takes the events.
class AttemptReader {
 public:
  // A failure to read requests `abandon`, which also ends the reading.
  AttemptReader(v1::StreamLogsRequest first, client::Client& client,
                const FollowCallbacks& callbacks, std::stop_source abandon)
      : next_(std::move(first)),
        client_(client),
        callbacks_(callbacks),
        abandon_(std::move(abandon)) {}

  // Returns once all lines of the attempts up to `ended`, which have all ended, are reported.
  void CatchUp(int ended) {
    if (next_.attempt() - 1 <= ended) Join();
    while (next_.attempt() <= ended) Read(TakeNext(/*follow=*/false));
  }

  // The same at the experiment's end. It can end while its target is out of reach, if its `last`
  // attempt never ran: that attempt then stays open, and to read its logs would be to wait.
  void Finish(int last) {
    if (next_.attempt() <= last) {
      const absl::StatusOr<v1::Experiment> experiment = client_.Get(next_.id());
      if (experiment.ok() && experiment->status().attempts_size() == last &&
          !experiment->status().attempts(last - 1).has_end_time()) {
        --last;
      }
    }
    CatchUp(last);
  }

  // Follows `attempt` in the background, if it is the next.
  void Begin(int attempt) {
    if (attempt != next_.attempt()) return;
    follower_ = std::jthread([this, request = TakeNext(/*follow=*/true)] { Read(request); });
  }

  // Waits for the end of the attempt that is being followed.
  void Join() {
    if (follower_.joinable()) follower_.join();
  }

  // The first failure. Join first.
  const absl::Status& status() const { return status_; }

 private:
  v1::StreamLogsRequest TakeNext(bool follow) {
    v1::StreamLogsRequest request = next_;
    request.set_follow(follow);
    next_.set_attempt(next_.attempt() + 1);
    next_.clear_tail_lines();
    return request;
  }

  void Read(const v1::StreamLogsRequest& request) {
    absl::Status status = client_.StreamLogs(request, abandon_.get_token(), callbacks_.on_lines);
    // NOT_FOUND means that the experiment was deleted, which the events will tell.
    if (status.ok() || absl::IsNotFound(status) || abandon_.stop_requested()) return;
    status_ = std::move(status);
    abandon_.request_stop();
  }

  v1::StreamLogsRequest next_;
  client::Client& client_;
  const FollowCallbacks& callbacks_;
  std::stop_source abandon_;
  absl::Status status_;  // The follower's while it runs.
  std::jthread follower_;
};

}  // namespace

absl::StatusOr<v1::Event> Follow(const v1::StreamLogsRequest& logs, client::Client& client,
                                 const std::stop_token& stop, const FollowCallbacks& callbacks) {
  std::stop_source abandon;
  const std::stop_callback pass_on(stop, [&abandon] { abandon.request_stop(); });
  AttemptReader reader(logs, client, callbacks, abandon);
  v1::Event last;
  v1::WatchExperimentsRequest request;
  request.set_experiment_id(logs.id());
  const absl::Status watched =
      client.Watch(request, abandon.get_token(), [&](const v1::Event& event) {
        if (event.phase() == v1::PHASE_RESTARTING) reader.Join();
        reader.CatchUp(event.attempt() - 1);
        if (IsTerminal(event.phase())) reader.Finish(event.attempt());
        if (abandon.stop_requested()) return;
        callbacks.on_event(event);
        if (event.phase() == v1::PHASE_RUNNING) reader.Begin(event.attempt());
        last = event;
      });
  const bool cut_short = !abandon.request_stop();
  reader.Join();
  RETURN_IF_ERROR(reader.status());
  RETURN_IF_ERROR(watched);
  if (cut_short) return absl::CancelledError("stopped");
  return last;
}

}  // namespace slipway::cli
