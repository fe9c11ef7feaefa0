#pragma once

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/time/time.h"
#include "common/base/proto_time.h"
#include "services/experiment/model/record.pb.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::experiment {

inline constexpr absl::Time kStart = absl::FromUnixSeconds(1'700'000'000);

// A record that has not begun. `extra` is text format, merged into its spec.
inline Record NewRecord(const std::string& id, const std::string& extra = "") {
  Record record;
  record.set_target("default");
  record.mutable_experiment()->set_id(id);
  record.mutable_experiment()->set_owner("admin");
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(
      R"(meta { name: "job" namespace: "default" framework: "Generic" cmd: "true" }
         spec { key: "Worker" value { replicas: 2 resources: "memory=100Mi" } }
         run_policy { backoff_limit: 3 retry_delay { seconds: 1 } })" +
          extra,
      record.mutable_experiment()->mutable_spec()));
  return record;
}

inline Outage Unreachable() {
  Outage outage;
  outage.set_kind(Outage::UNREACHABLE);
  return outage;
}

inline internal::v1::AttemptObservation Seen(const std::string& id, int attempt,
                                             internal::v1::AttemptState state,
                                             v1::Reason reason = v1::REASON_UNSPECIFIED) {
  internal::v1::AttemptObservation observation;
  observation.set_experiment_id(id);
  observation.set_attempt(attempt);
  observation.set_state(state);
  observation.set_reason(reason);
  if (state != internal::v1::ATTEMPT_STATE_WAITING &&
      state != internal::v1::ATTEMPT_STATE_STOPPED) {
    *observation.mutable_start_time() = ToProto(kStart);
  }
  if (state == internal::v1::ATTEMPT_STATE_FAILED) observation.mutable_cause()->set_role("Worker");
  return observation;
}

}  // namespace slipway::experiment
