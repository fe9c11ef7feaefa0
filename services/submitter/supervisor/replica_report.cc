#include "services/submitter/supervisor/replica_report.h"

#include "common/base/proto_time.h"
#include "common/base/text.h"
#include "services/submitter/backend/command/notes.h"

namespace slipway::submitter {
namespace {

void DescribeExit(const Exit& exit, v1::Replica& replica) {
  replica.set_exit_code(exit.code);
  *replica.mutable_end_time() = ToProto(exit.time);
  if (exit.peak_bytes > 0) {
    replica.mutable_use()->set_cpu_seconds(absl::ToDoubleSeconds(exit.cpu_time));
    replica.mutable_use()->set_peak_memory_bytes(exit.peak_bytes);
  }
  switch (exit.cause) {
    case ExitCause::kItself:
      replica.set_state(exit.code == 0 ? v1::REPLICA_STATE_SUCCEEDED : v1::REPLICA_STATE_FAILED);
      replica.set_message(ToUtf8(JoinNotes(exit.notes)));
      break;
    case ExitCause::kMemoryLimit:
      FailReplica(v1::REASON_OOM_KILLED, "", replica);
      break;
    case ExitCause::kStopOrder:
      replica.set_state(v1::REPLICA_STATE_STOPPED);
      break;
    case ExitCause::kOutsider:
      FailReplica(v1::REASON_PREEMPTED, "its supervisor was told to end, as at a shutdown",
                  replica);
      break;
  }
}

}  // namespace

void FailReplica(v1::Reason reason, const std::string& message, v1::Replica& replica) {
  replica.set_state(v1::REPLICA_STATE_FAILED);
  replica.set_reason(reason);
  replica.set_message(message);
}

v1::Replica DescribeJournal(const Journal& journal) {
  v1::Replica replica;
  replica.set_state(v1::REPLICA_STATE_WAITING);
  if (journal.command != 0) {
    replica.set_state(v1::REPLICA_STATE_RUNNING);
    replica.set_pid(journal.program);
    if (!journal.exit) replica.set_message(journal.note);
    *replica.mutable_start_time() = ToProto(journal.start_time);
  }
  if (journal.exit) DescribeExit(*journal.exit, replica);
  return replica;
}

}  // namespace slipway::submitter
