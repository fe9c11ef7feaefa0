#include "services/submitter/core/observation_cache.h"

#include <deque>
#include <optional>
#include <utility>

namespace slipway::submitter {
namespace {

constexpr size_t kMessageBytes = 256 << 10;

bool IsOver(const internal::v1::AttemptObservation& observation) {
  return observation.has_end_time();
}

bool SaysNothing(const internal::v1::AttemptObservation& observation) {
  return observation.state() <= internal::v1::ATTEMPT_STATE_WAITING &&
         observation.message().empty();
}

}  // namespace

class ObservationCache::Stream : public Source<internal::v1::ObserveAttemptsResponse> {
 public:
  Stream(ObservationCache& cache, Wake wake) : cache_(cache), wake_(std::move(wake)) {
    cache_.streams_.insert(this);
    for (const auto& [key, observation] : cache_.observations_) Enqueue(key);
    snapshot_left_ = queue_.size();
  }

  ~Stream() override { cache_.streams_.erase(this); }

  absl::StatusOr<Pulled> Pull(internal::v1::ObserveAttemptsResponse& response) override {
    if (!status_.ok()) return status_;
    for (size_t bytes = 0; !queue_.empty() && bytes < kMessageBytes; queue_.pop_front()) {
      const auto found = cache_.observations_.find(*queue_.front());
      if (found != cache_.observations_.end()) {
        *response.add_observations() = found->second;
        bytes += found->second.ByteSizeLong();
      }
      queued_.erase(queue_.front());
      if (snapshot_left_ > 0) --snapshot_left_;
    }
    response.set_snapshot_complete(snapshot_left_ == 0 && !std::exchange(snapshot_sent_, true));
    const bool has_news = response.snapshot_complete() || !response.observations().empty();
    return has_news ? Pulled::kMessage : Pulled::kNothingYet;
  }

  void Announce(const AttemptKey& key) {
    if (queue_.empty()) wake_();
    Enqueue(key);
  }

  void End(const absl::Status& status) {
    status_ = status;
    wake_();
  }

 private:
  void Enqueue(const AttemptKey& key) {
    if (const auto [entry, added] = queued_.insert(key); added) queue_.push_back(entry);
  }

  ObservationCache& cache_;
  const Wake wake_;
  std::set<AttemptKey> queued_;
  std::deque<std::set<AttemptKey>::iterator> queue_;
  size_t snapshot_left_ = 0;
  bool snapshot_sent_ = false;
  absl::Status status_;
};

void ObservationCache::Post(internal::v1::AttemptObservation observation) {
  const AttemptKey key{observation.experiment_id(), observation.attempt()};
  const auto [entry, added] = observations_.try_emplace(key);
  internal::v1::AttemptObservation& known = entry->second;
  // An observation holds no map, so equal ones serialise equally.
  const bool news = !(SaysNothing(observation) && SaysNothing(known)) &&
                    observation.SerializeAsString() != known.SerializeAsString();
  if (!added) --counts_[known.state()];
  ++counts_[observation.state()];
  known = std::move(observation);
  if (news) Announce(key);
}

void ObservationCache::Remark(const AttemptKey& key, const std::string& message) {
  internal::v1::AttemptObservation observation = observations_.at(key);
  observation.set_message(message);
  Post(std::move(observation));
}

void ObservationCache::RepeatEnd(const AttemptKey& key) {
  const auto found = observations_.find(key);
  if (found != observations_.end() && IsOver(found->second)) Announce(key);
}

void ObservationCache::Release(const AttemptKey& key) {
  auto entry = observations_.lower_bound({key.experiment_id, 0});
  while (entry != observations_.end() && entry->first <= key) {
    if (IsOver(entry->second)) {
      --counts_[entry->second.state()];
      entry = observations_.erase(entry);
    } else {
      ++entry;
    }
  }
}

std::unique_ptr<Source<internal::v1::ObserveAttemptsResponse>> ObservationCache::Open(Wake wake) {
  return std::make_unique<Stream>(*this, std::move(wake));
}

void ObservationCache::EndStreams(const absl::Status& status) {
  for (Stream* stream : streams_) stream->End(status);
}

int ObservationCache::Count(internal::v1::AttemptState state) const {
  const auto found = counts_.find(state);
  return found == counts_.end() ? 0 : found->second;
}

void ObservationCache::Announce(const AttemptKey& key) {
  for (Stream* stream : streams_) stream->Announce(key);
}

}  // namespace slipway::submitter
