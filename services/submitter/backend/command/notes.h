#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

// Notes are what the shell, supervisor or launcher around a replica's command finds worth a place
// in the status. Each is a line: kNotePrefix, then words that continue the replica's name.
//
// The functions take text in place of numbers, so that a shell script can pass its variables.
namespace slipway::submitter {

inline constexpr absl::string_view kNotePrefix = "slipway: this replica ";

// How long processes that outlive a command get to end by themselves, as the reader of a pipe does.
inline constexpr absl::Duration kDrainTime = absl::Seconds(1);
// How long an open port may lack some ranks before the status says so. One that is not open gets
// twice that.
inline constexpr absl::Duration kMeetingPatience = absl::Seconds(20);

// `what` is a quoted command, or words such as "a command".
std::string WentOnNote(absl::string_view what, absl::string_view exit_code);
std::string LeftoversNote(absl::string_view program_names);

// Of the replica at the job's meeting point.
std::string NeverMetNote();
std::string NotMetYetNote();
std::string PartlyMetNote(absl::string_view arrived, int ranks, bool needs_launcher);
// Withdraws the two above.
inline constexpr absl::string_view kMetNote = "has now met its peers";

// Of a replica whose log cannot be written, and of one whose log has a gap for that reason.
inline constexpr absl::string_view kLosingOutputNote =
    "is losing output, as the disk of the logs is full or failing";
inline constexpr absl::string_view kLostOutputNote = "lost output to a full or failing disk";

// The notes among the lines of `text`, without their prefix. They may hold any bytes.
std::vector<std::string> ReadNotes(absl::string_view text);

// As the message of a replica.
std::string JoinNotes(const std::vector<std::string>& notes);

}  // namespace slipway::submitter
