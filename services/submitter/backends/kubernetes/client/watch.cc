#include "services/submitter/backends/kubernetes/client/watch.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "common/base/log.h"

namespace slipway::submitter::kubernetes {
namespace {

constexpr int kWatchSeconds = 420;
constexpr absl::Duration kDeadlineMargin = absl::Seconds(30);
// A stream that has lasted so long was sound, however it ended.
constexpr absl::Duration kSoundStream = absl::Seconds(10);

}  // namespace

Watch::Watch(ApiClient& client, Collection collection, Handlers handlers)
    : client_(client), collection_(std::move(collection)), handlers_(std::move(handlers)) {
  Relist();
}

void Watch::Relist() {
  began_ = client_.loop().Now();
  step_ = List(
      client_, collection_, [this](const Json& object) { handlers_.on_object(object, false); },
      std::bind_front(&Watch::OnListed, this));
}

void Watch::OnListed(const ApiResponse& response, const std::string& version) {
  version_ = version;
  if (version_.empty()) {
    if (response.code != http::kGone) SetTrouble(response.message, response.code);
    Retry();
    return;
  }
  SetTrouble("");
  handlers_.on_listed(began_);
  Open();
}

void Watch::Open() {
  ApiRequest request{.path = collection_.path,
                     .query = collection_.selectors,
                     .timeout = absl::Seconds(kWatchSeconds) + kDeadlineMargin,
                     .on_data = [this](absl::string_view bytes) { OnData(bytes); }};
  request.query["watch"] = "true";
  request.query["allowWatchBookmarks"] = "true";
  request.query["resourceVersion"] = version_;
  request.query["timeoutSeconds"] = std::to_string(kWatchSeconds);
  unfinished_line_.clear();
  began_ = client_.loop().Now();
  step_ = client_.Call(std::move(request), [this](const ApiResponse& answer) { OnClosed(answer); });
}

void Watch::OnData(absl::string_view bytes) {
  for (size_t end = 0; (end = bytes.find('\n')) != absl::string_view::npos;) {
    unfinished_line_.append(bytes.data(), end);
    bytes.remove_prefix(end + 1);
    const Json event = ParseJson(std::exchange(unfinished_line_, {}));
    const std::string& type = Text(event, {"type"});
    const Json& object = Field(event, {"object"});
    // A 410 is the usual error. After any other, too, only a list can tell what was missed.
    if (type.empty() || type == "ERROR") {
      version_.clear();
      Retry();
      return;
    }
    version_ = Text(object, {"metadata", "resourceVersion"});
    if (type != "BOOKMARK") handlers_.on_object(object, type == "DELETED");
  }
  unfinished_line_.append(bytes.data(), bytes.size());
}

void Watch::OnClosed(const ApiResponse& response) {
  const bool sound = client_.loop().Now() - began_ >= kSoundStream;
  if (sound) backoff_.Reset();
  if (response.code == http::kGone) {
    version_.clear();
  } else if (!response.ok() && (!sound || response.code != 0)) {
    // A quiet stream could not show that the trouble is over; a list does.
    version_.clear();
    SetTrouble(response.message, response.code);
  }
  Retry();
}

void Watch::Retry() {
  step_ = client_.loop().After(backoff_.Next(), [this] { version_.empty() ? Relist() : Open(); });
}

void Watch::SetTrouble(const std::string& trouble, int code) {
  const bool was_forbidden = std::exchange(is_forbidden_, code == http::kForbidden);
  // The words of one outage vary, as by the milliseconds that a connection took to fail.
  if (trouble.empty() == trouble_.empty() && is_forbidden_ == was_forbidden) return;
  trouble_ = trouble;
  if (trouble.empty()) {
    log::Info("watching again", {{"path", collection_.path}});
  } else {
    log::Warning("cannot watch", {{"path", collection_.path}, {"error", trouble}});
  }
  handlers_.on_trouble();
}

}  // namespace slipway::submitter::kubernetes
