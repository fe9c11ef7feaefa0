#include "services/experiment/lifecycle/wait_explanation.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/amounts.h"

namespace slipway::experiment {
namespace {

void AppendHolding(std::string* text, const v1::Holding& holding) {
  if (holding.outside()) {
    text->append("workloads outside the queues");
  } else if (holding.namespace_().empty()) {
    text->append("other namespaces");
  } else {
    absl::StrAppend(text, "\"", holding.namespace_(), "\"");
  }
  absl::StrAppend(text, " (", Amounts::Of(holding.resources()).Describe(), ")");
}

std::string ExplainShortage(const v1::QueueWait& wait, const std::string& name_space) {
  const Amounts needed = Amounts::Of(wait.needed());
  if (needed.empty()) return "waiting behind other jobs";
  const std::string start = absl::StrCat("waiting for ", needed.DescribeNames(), ": ");
  const std::string needs = absl::StrCat(start, "the job needs ", needed.Describe());
  const std::string free = Amounts::Of(wait.free()).Describe();
  const std::string total = Amounts::Of(wait.total()).Describe();
  switch (wait.reason()) {
    case v1::WAIT_REASON_BEHIND:
      return start + "another job is next in line";
    case v1::WAIT_REASON_SCATTERED:
      return absl::StrCat(needs, ", and the free ", free,
                          " are scattered over nodes in pieces too small for its replicas");
    case v1::WAIT_REASON_TOO_LARGE:
      return absl::StrCat(needs, ", which would not fit even if nothing else ran, as it can use ",
                          total, " here; it starts only if the target grows");
    case v1::WAIT_REASON_LIMIT:
      return absl::StrCat(needs, ", and the queue of \"", name_space, "\" has ", free,
                          " left of its limit of ", total);
    case v1::WAIT_REASON_WOULD_BORROW:
      return absl::StrCat(needs, ", and may not borrow (preemptible is false), which leaves it ",
                          free);
    default:
      return absl::StrCat(needs, ", with ", free, " free of ", total);
  }
}

std::string ExplainReason(const v1::QueueWait& wait, const std::string& name_space,
                          const std::string& target) {
  const std::string of_target = absl::StrCat("target \"", target, "\", which ");
  switch (wait.reason()) {
    case v1::WAIT_REASON_PREEMPTING:
      return "waiting for other jobs to stop, whose room is kept for it";
    case v1::WAIT_REASON_MAX_RUNNING:
      return absl::StrCat(
          "waiting for its turn: namespace \"", name_space, "\" may run ", wait.max_running(),
          wait.max_running() == 1 ? " experiment" : " experiments", " at a time (maxRunning)");
    case v1::WAIT_REASON_QUEUE_PAUSED:
      return absl::StrCat("waiting for the queue of \"", name_space,
                          "\", which an admin has paused");
    case v1::WAIT_REASON_TARGET_PAUSED:
      return absl::StrCat("waiting for ", of_target, "an admin has paused");
    case v1::WAIT_REASON_TARGET_REMOVED:
      return absl::StrCat("waiting for ", of_target, "this server no longer has");
    case v1::WAIT_REASON_TARGET_UNAVAILABLE:
      return absl::StrCat(
          "waiting for the submitter of ", of_target,
          wait.error().empty() ? "is unreachable" : "cannot say what it has: ", wait.error());
    default:
      return ExplainShortage(wait, name_space);
  }
}

}  // namespace

std::string ExplainQueueWait(const v1::QueueWait& wait, const std::string& name_space,
                             const std::string& target) {
  std::string text = ExplainReason(wait, name_space, target);
  if (!wait.holders().empty()) {
    absl::StrAppend(&text, "; held by ", absl::StrJoin(wait.holders(), ", ", AppendHolding));
  }
  if (wait.position() > 0) absl::StrAppend(&text, "; position ", wait.position(), " in the queue");
  return text;
}

}  // namespace slipway::experiment
