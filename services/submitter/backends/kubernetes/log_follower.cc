#include "services/submitter/backends/kubernetes/log_follower.h"

#include <algorithm>
#include <utility>

#include "common/base/log.h"
#include "services/submitter/backend/command/notes.h"

namespace slipway::submitter::kubernetes {
namespace {

// A followed stream ends within a second of its container; one that stays quiet longer is stuck.
constexpr absl::Duration kQuietFollow = absl::Seconds(3);
constexpr absl::Duration kQuietRead = absl::Seconds(30);
// How long a node may fail to give an ended container's log before the rest is given up.
constexpr absl::Duration kLogPatience = absl::Seconds(30);

}  // namespace

LogFollower::LogFollower(ApiClient& client, ApiRequest request, LogWriter writer, bool ended,
                         std::function<void()> on_change)
    : client_(client),
      request_(std::move(request)),
      writer_(std::move(writer)),
      cursor_(writer_.progress()),
      on_change_(std::move(on_change)),
      finishing_(ended) {
  Open();
}

void LogFollower::Finish() {
  if (std::exchange(finishing_, true) || saved_) return;
  // An open stream may be ahead of a new one, which would not see a file that has been rotated.
  if (following_ && ApiClient::InFlight(step_)) {
    AwaitQuiet();
  } else {
    Open();
  }
}

void LogFollower::FinishWithoutPod() {
  pod_gone_ = true;
  Finish();
}

void LogFollower::Open() {
  if (pod_gone_) return Save();
  following_ = !finishing_;
  ApiRequest request = request_;
  request.query["timestamps"] = "true";
  if (following_) request.query["follow"] = "true";
  if (std::string since = cursor_.Rewind(); !since.empty()) {
    request.query["sinceTime"] = std::move(since);
  }
  request.timeout = absl::ZeroDuration();
  request.on_data = [this](absl::string_view bytes) { OnData(bytes); };
  step_ =
      client_.Call(std::move(request), std::bind_front(&LogFollower::OnClosed, this, following_));
  if (finishing_) AwaitQuiet();
}

void LogFollower::AwaitQuiet() {
  const absl::Time since = client_.loop().Now();
  quiet_timer_ = client_.loop().After(following_ ? kQuietFollow : kQuietRead, [this, since] {
    if (last_data_ >= since || !ApiClient::InFlight(step_)) {
      AwaitQuiet();
    } else {
      OnClosed(following_, {.code = http::kServerError, .message = "its node does not answer"});
    }
  });
}

void LogFollower::OnData(absl::string_view bytes) {
  last_data_ = client_.loop().Now();
  cursor_.Read(bytes, [this](absl::Time time, absl::string_view output) {
    backoff_.Reset();
    Note(writer_.Append(time, output));
    if (cursor_.at_mark()) Note(writer_.FlushPartial());
    for (std::string& note : ReadNotes(output)) {
      note_ = std::move(note);
      on_change_();
    }
  });
  Note(cursor_.at_mark() ? writer_.FlushPartial() : writer_.Flush());
  SetInterrupted(false);
}

void LogFollower::OnClosed(bool followed, const ApiResponse& response) {
  step_ = nullptr;
  quiet_timer_ = nullptr;
  following_ = false;
  // A followed stream also ends well when a server shuts down, so one plain read comes last.
  if (finishing_ && followed) {
    Open();
    return;
  }
  // While the API server is away the pod cannot be removed either, so that is no refusal.
  const bool refused = finishing_ && response.code != 0 && response.code != http::kUnauthorized &&
                       response.code != http::kTooManyRequests;
  refused_since_ =
      refused ? std::min(refused_since_, client_.loop().Now()) : absl::InfiniteFuture();
  const bool gone = response.code == http::kNotFound || response.code == http::kBadRequest;
  if (finishing_ &&
      (response.ok() || gone || client_.loop().Now() - refused_since_ >= kLogPatience)) {
    if (!response.ok() && !gone) {
      log::Warning("the end of a log is lost",
                   {{"path", request_.path}, {"error", response.message}});
    }
    Save();
    return;
  }
  if (!response.ok()) SetInterrupted(true);
  // After a good end, the news that the container has ended is usually on its way.
  const absl::Duration wait = backoff_.Next() + absl::Seconds(response.ok() ? 2 : 0);
  step_ = client_.loop().After(wait, [this] {
    Open();
    // A quiet stream brings no sign that it works.
    if (finishing_) return;
    quiet_timer_ = client_.loop().After(kQuietRead, [this] { SetInterrupted(false); });
  });
}

void LogFollower::Save() {
  step_ = quiet_timer_ = nullptr;
  Note(writer_.Finish());
  saved_ = true;
  interrupted_ = false;
  on_change_();
}

void LogFollower::SetInterrupted(bool interrupted) {
  if (std::exchange(interrupted_, interrupted) != interrupted) on_change_();
}

void LogFollower::Note(const absl::Status& written) {
  if (std::exchange(write_failed_, writer_.is_blocked()) == writer_.is_blocked()) return;
  if (write_failed_)
    log::Error("cannot store a log", {{"path", request_.path}, {"error", written}});
  on_change_();
}

}  // namespace slipway::submitter::kubernetes
