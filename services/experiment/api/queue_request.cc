#include "services/experiment/api/queue_request.h"

#include "absl/strings/str_cat.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "common/spec/amounts.h"
#include "common/spec/names.h"
#include "common/spec/violations.h"
#include "services/experiment/scheduler/policy/shares.h"

namespace slipway::experiment {
namespace {

absl::Status ResetSetting(const std::string& path, QueueSettings& settings) {
  if (path == "guaranteed") {
    settings.clear_guaranteed();
  } else if (path == "limit") {
    settings.clear_limit();
  } else if (path == "weight") {
    settings.clear_weight();
  } else if (path == "max_priority" || path == "maxPriority") {
    settings.clear_max_priority();
  } else if (path == "paused") {
    settings.clear_paused();
  } else {
    return BadRequest(
        "updateMask",
        absl::StrCat(Quote(path), " is no setting of a queue; ",
                     Suggest(path, {"guaranteed", "limit", "weight", "maxPriority", "paused"})));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> NormalAmounts(const char* field, const std::string& text) {
  const absl::StatusOr<Amounts> amounts = Amounts::Parse(text);
  if (!amounts.ok()) return BadRequest(field, amounts.status().message());
  return amounts->ToString();
}

}  // namespace

absl::Status CheckQueueNamespace(const std::string& name_space) {
  if (name_space.empty()) return BadRequest("namespace", "is required");
  if (CouldBeNamespace(name_space)) return absl::OkStatus();
  return BadRequest("namespace", Quote(name_space) +
                                     " is no namespace; write up to 63 lower-case letters, digits "
                                     "and dashes");
}

absl::Status ApplyQueueRequest(const v1::UpdateQueueRequest& request, QueueSettings& settings) {
  for (const std::string& path : request.update_mask().paths()) {
    RETURN_IF_ERROR(ResetSetting(path, settings));
  }
  if (request.has_guaranteed()) {
    ASSIGN_OR_RETURN(*settings.mutable_guaranteed(),
                     NormalAmounts("guaranteed", request.guaranteed()));
  }
  if (request.has_limit()) {
    ASSIGN_OR_RETURN(*settings.mutable_limit(), NormalAmounts("limit", request.limit()));
  }
  if (request.has_weight()) {
    // False for NaN too.
    const bool is_sound = request.weight() >= 0.001 && request.weight() <= 1'000'000;
    if (!is_sound) return BadRequest("weight", "must be from 0.001 to 1000000");
    settings.set_weight(request.weight());
  }
  if (request.max_priority() < 0) {
    return BadRequest("maxPriority", "cannot be below 0, which is a job's default");
  }
  if (request.has_max_priority()) settings.set_max_priority(request.max_priority());
  if (request.has_paused()) settings.set_paused(request.paused());

  const Amounts limit = Amounts::Of(settings.limit());
  const Amounts over = Exceeding(Amounts::Of(settings.guaranteed()), {}, limit);
  if (over.empty()) return absl::OkStatus();
  return BadRequest(
      request.has_guaranteed() ? "guaranteed" : "limit",
      absl::StrCat("the guarantee of ", over.Describe(), " would be over the limit of ",
                   limit.Select(over).Describe(), "; change both"));
}

}  // namespace slipway::experiment
