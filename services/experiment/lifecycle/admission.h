#pragma once

#include "absl/time/time.h"
#include "services/experiment/model/change.h"
#include "services/experiment/model/record.pb.h"

// The changes that the scheduler makes to a record, as pure functions like those of lifecycle.h.
namespace slipway::experiment {

// A decision holds for a record only as the scheduler saw it.
struct Version {
  int attempt = 0;
  int revision = 0;

  bool operator==(const Version&) const = default;
};
Version VersionOf(const Record& record);

// Why a job may use room that is kept for another.
enum class Passing { kNone, kByDeadline, kAsPreemptible };

struct Terms {
  bool borrowed = false;
  Passing passing = Passing::kNone;
};

// Lets the queued attempt start. It has an event only if the status says something new.
Change Admit(Record& record, const Terms& terms, absl::Time now);

// Writes why the queued attempt waits.
Change NoteWait(Record& record, const v1::QueueWait& wait, absl::Time now);

// The same for a record that is not stored yet, whose `change` then says so too.
void NoteFirstWait(Record& record, const v1::QueueWait& wait, Change& change);

// Notes that others are preempted for the queued attempt, or with false that they no longer are.
Change SetClaim(Record& record, bool has_claim, absl::Time now);

// Has the admitted attempt stopped. The next is free of charge, and queues at once.
Change Preempt(Record& record, const Preemptor& preemptor, absl::Time now);

Change SetBorrowed(Record& record, bool borrowed, absl::Time now);

}  // namespace slipway::experiment
