#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <string>

#include "common/base/directory.h"
#include "common/base/proto_time.h"
#include "slipway/internal/v1/attempt.pb.h"

namespace slipway::submitter {

class ScratchDirectory {
 public:
  ScratchDirectory() { EXPECT_NE(mkdtemp(path_.data()), nullptr); }
  ~ScratchDirectory() { RemoveDirectory(path_).IgnoreError(); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = testing::TempDir() + "slipway-submitter-XXXXXX";
};

inline absl::Time At(int seconds) { return absl::FromUnixSeconds(1'000'000 + seconds); }

// The first attempt of a TensorFlow job, which has roles of every duty.
inline internal::v1::AttemptPlan MakePlan(const std::string& id,
                                          const std::map<std::string, int>& roles) {
  internal::v1::AttemptPlan plan;
  plan.set_experiment_id(id);
  plan.set_attempt(1);
  v1::ExperimentSpec& spec = *plan.mutable_spec();
  spec.mutable_meta()->set_framework("TensorFlow");
  spec.mutable_meta()->set_cmd("train");
  for (const auto& [role, replicas] : roles) (*spec.mutable_spec())[role].set_replicas(replicas);
  return plan;
}

inline v1::Replica Running(const std::string& role, int index) {
  v1::Replica replica;
  replica.set_role(role);
  replica.set_index(index);
  replica.set_state(v1::REPLICA_STATE_RUNNING);
  *replica.mutable_start_time() = ToProto(At(0));
  return replica;
}

inline v1::Replica Exited(const std::string& role, int index, int code, int second,
                          v1::Reason reason = v1::REASON_UNSPECIFIED) {
  v1::Replica replica = Running(role, index);
  replica.set_state(code == 0 ? v1::REPLICA_STATE_SUCCEEDED : v1::REPLICA_STATE_FAILED);
  replica.set_exit_code(code);
  replica.set_reason(reason);
  *replica.mutable_end_time() = ToProto(At(second));
  return replica;
}

}  // namespace slipway::submitter
