#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/status/status.h"
#include "services/submitter/base/attempt_key.h"
#include "services/submitter/base/source.h"
#include "slipway/internal/v1/submitter_service.pb.h"

namespace slipway::submitter {

// The latest observation of every attempt that has not been released, and the streams that carry
// them. A stream remembers only which attempts have changed, so a slow one skips to the latest.
// Not thread-safe.
class ObservationCache {
 public:
  // Streams hear of it unless it is no news, or says no more than that the attempt was accepted.
  void Post(internal::v1::AttemptObservation observation);

  // Replaces the message of an attempt that is known, until the next Post.
  void Remark(const AttemptKey& key, const std::string& message);

  // Has streams send the attempt again if it has ended.
  void RepeatEnd(const AttemptKey& key);

  // Takes down the experiment's ended attempts up to `key`.
  void Release(const AttemptKey& key);

  // The stream must be destroyed before the cache.
  std::unique_ptr<Source<internal::v1::ObserveAttemptsResponse>> Open(Wake wake);

  // Ends the streams that are open.
  void EndStreams(const absl::Status& status);

  int Count(internal::v1::AttemptState state) const;

 private:
  class Stream;

  void Announce(const AttemptKey& key);

  std::map<AttemptKey, internal::v1::AttemptObservation> observations_;
  std::map<internal::v1::AttemptState, int> counts_;
  std::set<Stream*> streams_;
};

}  // namespace slipway::submitter
