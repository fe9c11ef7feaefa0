#include "absl/strings/str_cat.h"
#include "common/base/proto_time.h"
#include "common/base/wording.h"
#include "common/spec/quantity.h"
#include "common/spec/resources.h"
#include "services/validator/rules/rules.h"
#include "services/validator/tree/limits.h"

namespace slipway::validator {
namespace {

constexpr int kDefaultBackoffLimit = 3;
constexpr int kDefaultGrowthFactor = 2;
constexpr int kMaxGrowthFactor = 100;

void CheckTimeout(bool is_set, int seconds, absl::string_view key, Report& report) {
  if (is_set && seconds < 1) {
    report.Refuse(Path("runPolicy", key),
                  absl::StrCat("is ", seconds, "; write 1 or more, or remove it for no limit"));
  }
}

void NormaliseRetries(v1::RunPolicy& policy, Report& report) {
  if (!policy.has_backoff_limit()) policy.set_backoff_limit(kDefaultBackoffLimit);
  if (policy.backoff_limit() < 0 || policy.backoff_limit() > kMaxBackoffLimit) {
    report.Refuse("runPolicy.backoffLimit",
                  absl::StrCat("is ", policy.backoff_limit(), "; write 0 to ", kMaxBackoffLimit));
  }
  if (!policy.has_retry_delay()) policy.mutable_retry_delay()->set_seconds(1);
  const absl::Duration delay = FromProto(policy.retry_delay());
  if (delay < absl::ZeroDuration()) {
    report.Refuse("runPolicy.retryDelay",
                  absl::StrCat("is ", absl::FormatDuration(delay), "; write 0s or more"));
  }
}

// Zero if there is no ceiling, or it cannot be read.
int64_t CheckCeiling(const std::string& max, Report& report) {
  if (max.empty()) return 0;
  std::string problem = ByteQuantityProblem(max);
  const int64_t bytes = problem.empty() ? ParseQuantity(max).value_or(0) : 0;
  if (problem.empty() && bytes == 0) problem = "allows no memory; write more, or remove it";
  if (!problem.empty()) {
    report.Refuse("runPolicy.memoryGrowth.max", absl::StrCat(Quote(max), " ", problem));
  }
  return bytes;
}

void NormaliseGrowth(v1::ExperimentSpec& spec, Report& report) {
  const std::string path = "runPolicy.memoryGrowth";
  v1::MemoryGrowth& growth = *spec.mutable_run_policy()->mutable_memory_growth();
  if (!growth.has_factor()) growth.set_factor(kDefaultGrowthFactor);
  if (growth.factor() <= 1 || growth.factor() > kMaxGrowthFactor) {
    report.Refuse(
        Path(path, "factor"),
        absl::StrCat("is ", growth.factor(), "; write more than 1, up to ", kMaxGrowthFactor));
  }
  const int64_t ceiling = CheckCeiling(growth.max(), report);
  bool can_grow = false;
  for (const auto& [role, task] : spec.spec()) {
    const int64_t bytes = Resources::Parse(task.resources()).value_or(Resources()).memory_bytes();
    if (ceiling > 0 && bytes > ceiling) {
      report.Refuse(Path(path, "max"),
                    absl::StrCat("is ", growth.max(), ", but ", Path("spec", role), " starts with ",
                                 FormatBytes(bytes), "; write at least that"));
    }
    if (bytes > 0 && bytes != ceiling) can_grow = true;
  }
  if (spec.run_policy().backoff_limit() == 0) {
    report.Warn(path, "has no effect: backoffLimit allows no retry");
  } else if (!can_grow && report.ok()) {
    report.Warn(path, "has no effect: no role requests memory that could grow");
  }
}

}  // namespace

void NormaliseRunPolicy(v1::ExperimentSpec& spec, Report& report) {
  v1::RunPolicy& policy = *spec.mutable_run_policy();
  NormaliseRetries(policy, report);
  CheckTimeout(policy.has_active_deadline_seconds(), policy.active_deadline_seconds(),
               "activeDeadlineSeconds", report);
  CheckTimeout(policy.has_pending_timeout_seconds(), policy.pending_timeout_seconds(),
               "pendingTimeoutSeconds", report);
  CheckTimeout(policy.has_stall_timeout_seconds(), policy.stall_timeout_seconds(),
               "stallTimeoutSeconds", report);
  NormaliseChoice(*policy.mutable_progress(), {"output", "step"}, "runPolicy.progress", report);
  if (!policy.progress().empty() && !policy.has_stall_timeout_seconds()) {
    report.Warn("runPolicy.progress", "has no effect without stallTimeoutSeconds");
  }
  if (policy.evaluator_grace_seconds() < 0) {
    report.Refuse("runPolicy.evaluatorGraceSeconds",
                  absl::StrCat("is ", policy.evaluator_grace_seconds(), "; write 0 or more"));
  }
  if (policy.has_memory_growth()) NormaliseGrowth(spec, report);
}

}  // namespace slipway::validator
