#include "services/experiment/model/queue_entry.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "common/base/proto_time.h"
#include "services/experiment/model/demand.h"
#include "services/experiment/model/quota_state.h"
#include "services/experiment/model/record_state.h"

namespace slipway::experiment {
namespace {

// A job that is retried within this time keeps its room meanwhile, or the next in line would take
// it.
constexpr absl::Duration kLongestKeptPause = absl::Seconds(10);

QueueEntry::State QueueStateOf(const Record& record) {
  if (IsQueued(record)) return QueueEntry::QUEUED;
  const QuotaState quota = QuotaStateOf(record);
  if (quota == QuotaState::kNone || quota == QuotaState::kQueued) return QueueEntry::GONE;
  if (record.queued()) return QueueEntry::IDLE;
  if (HasOpenAttempt(record)) {
    const v1::Reason stop = record.stop_reason();
    // The room of one that is being updated is not about to come free.
    if (stop == v1::REASON_UPDATED) return QueueEntry::RETRYING;
    return stop == v1::REASON_UNSPECIFIED ? QueueEntry::ADMITTED : QueueEntry::STOPPING;
  }
  const v1::Attempt& last = LastAttempt(record);
  const bool gave_way = last.reason() == v1::REASON_REQUEUED || !last.preempted_for().empty();
  const bool is_soon = RetryTime(record) <= FromProto(last.end_time()) + kLongestKeptPause;
  return is_soon && !gave_way ? QueueEntry::RETRYING : QueueEntry::IDLE;
}

int64_t MicrosOrZero(absl::Time time) {
  return time == absl::InfiniteFuture() ? 0 : absl::ToUnixMicros(time);
}

void SerializeDeterministically(const Demand& demand, std::string& bytes) {
  google::protobuf::io::StringOutputStream stream(&bytes);
  google::protobuf::io::CodedOutputStream coded(&stream);
  coded.SetSerializationDeterministic(true);
  demand.SerializeToCodedStream(&coded);
}

}  // namespace

QueueEntry QueueEntryOf(const Record& record) {
  QueueEntry entry;
  entry.set_id(record.experiment().id());
  entry.set_state(QueueStateOf(record));
  if (entry.state() == QueueEntry::GONE) return entry;
  const v1::Attempt& attempt = LastAttempt(record);
  const v1::Meta& meta = record.experiment().spec().meta();
  entry.set_arrival(record.arrival());
  entry.set_target(record.target());
  entry.set_name_space(meta.namespace_());
  SerializeDeterministically(DemandOf(record), *entry.mutable_demand());
  entry.set_priority(meta.priority());
  entry.set_attempt(attempt.number());
  entry.set_revision(record.revision());
  entry.set_since(MicrosOrZero(
      FromProto(attempt.has_admit_time() ? attempt.admit_time() : attempt.create_time())));
  entry.set_due(MicrosOrZero(IsQueued(record) ? NextTimer(record) : DeadlineTime(record)));
  entry.set_told(record.wait().reason());
  entry.set_claimed(MicrosOrZero(FromProto(record.claim_time())));
  entry.set_backfilled(record.backfilled());
  entry.set_borrowed(record.experiment().status().borrowed());
  entry.set_held_back(record.held_back());
  entry.set_is_placed(attempt.has_hold_time() || attempt.has_start_time());
  return entry;
}

}  // namespace slipway::experiment
