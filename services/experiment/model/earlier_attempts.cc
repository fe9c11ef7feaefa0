#include "services/experiment/model/earlier_attempts.h"

#include "common/base/proto_time.h"

namespace slipway::experiment {

std::vector<v1::Attempt> TakeEarlierAttempts(Record& record) {
  auto& attempts = *record.mutable_experiment()->mutable_status()->mutable_attempts();
  if (attempts.size() < 2) return {};
  const absl::Time since = QueueingSince(record);
  std::vector<v1::Attempt> earlier(std::make_move_iterator(attempts.begin()),
                                   std::make_move_iterator(attempts.end() - 1));
  attempts.DeleteSubrange(0, attempts.size() - 1);
  for (const v1::Attempt& attempt : earlier)
    ++(*record.mutable_earlier_endings())[attempt.reason()];
  record.clear_queueing_since();
  if (earlier.back().reason() == v1::REASON_REQUEUED) {
    *record.mutable_queueing_since() = ToProto(since);
  }
  return earlier;
}

int CountAttempts(const Record& record, absl::FunctionRef<bool(v1::Reason)> counts) {
  int total = 0;
  for (const auto& [reason, attempts] : record.earlier_endings()) {
    if (counts(static_cast<v1::Reason>(reason))) total += attempts;
  }
  for (const v1::Attempt& attempt : record.experiment().status().attempts()) {
    if (counts(attempt.reason())) ++total;
  }
  return total;
}

absl::Time QueueingSince(const Record& record) {
  const v1::ExperimentStatus& status = record.experiment().status();
  int first = status.attempts_size() - 1;
  while (first > 0 && status.attempts(first - 1).reason() == v1::REASON_REQUEUED) --first;
  return FromProto(first == 0 && record.has_queueing_since()
                       ? record.queueing_since()
                       : status.attempts(first).create_time());
}

}  // namespace slipway::experiment
