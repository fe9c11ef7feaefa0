#include "services/experiment/model/failing_nodes.h"

#include <algorithm>
#include <set>

#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

constexpr int kRememberedFailures = 16;
constexpr int kFailuresToAvoid = 2;

}  // namespace

std::string NoteFailureNode(Record& record) {
  const v1::Attempt& attempt = LastAttempt(record);
  if (attempt.reason() != v1::REASON_EXIT_CODE && attempt.reason() != v1::REASON_PREEMPTED)
    return "";
  const auto cause = std::ranges::find_if(attempt.replicas(), [&attempt](const v1::Replica& one) {
    return one.role() == attempt.cause().role() && one.index() == attempt.cause().index();
  });
  if (cause == attempt.replicas().end() || cause->node().empty()) return "";
  auto& nodes = *record.mutable_failure_nodes();
  if (nodes.size() >= kRememberedFailures) nodes.erase(nodes.begin());
  *nodes.Add() = cause->node();
  return std::ranges::count(nodes, cause->node()) == kFailuresToAvoid ? cause->node() : "";
}

std::vector<std::string> AvoidedNodes(const Record& record) {
  std::set<std::string> avoided;
  for (const std::string& node : record.failure_nodes()) {
    if (std::ranges::count(record.failure_nodes(), node) >= kFailuresToAvoid) avoided.insert(node);
  }
  return {avoided.begin(), avoided.end()};
}

}  // namespace slipway::experiment
