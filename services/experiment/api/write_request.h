#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/auth/authenticator.h"
#include "common/rpc/trace.h"
#include "common/spec/violations.h"
#include "services/experiment/model/change.h"
#include "slipway/v1/validation_service.pb.h"

// What the requests that create and that update an experiment have in common.
namespace slipway::experiment {

// A caller that has given up would not learn of the job, and the target may not have checked it.
inline absl::Status RequireTimeToCommit() {
  constexpr absl::Duration kShortestCommit = absl::Milliseconds(5);
  if (absl::Now() + kShortestCommit < Trace::Current().deadline) return absl::OkStatus();
  return absl::DeadlineExceededError("the call ran out of time; nothing was changed");
}

template <typename Request>
v1::ValidateSpecRequest ToValidation(const Request& request) {
  v1::ValidateSpecRequest validation;
  if (request.has_spec()) *validation.mutable_spec() = request.spec();
  if (request.has_text()) validation.set_text(request.text());
  *validation.mutable_overrides() = request.overrides();
  validation.set_keep_credentials(true);
  return validation;
}

// The validator has the exact limit. This spares the copies on the way there.
template <typename Request>
absl::Status RequireFewOverrides(const Request& request) {
  constexpr int kFarTooMany = 10'000;
  if (request.overrides_size() < kFarTooMany) return absl::OkStatus();
  return BadRequest(
      "overrides", absl::StrCat("has ", request.overrides_size(), " items, which is far too many"));
}

// What a request with `validate_only` is answered with.
inline v1::Experiment AsDryRun(v1::Experiment drafted) {
  drafted.clear_id();
  drafted.clear_etag();
  drafted.clear_status();
  return drafted;
}

inline void NoteActor(const Caller& caller, Change& change) {
  for (v1::Event& event : change.events) event.set_actor(caller.user);
}

}  // namespace slipway::experiment
