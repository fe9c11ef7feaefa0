#include "services/submitter/supervisor/meeting_watch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/supervisor/kernel_files.h"

namespace slipway::submitter {
namespace {

constexpr absl::Duration kLookInterval = absl::Seconds(1);
// Once the status has said that they have not met, which may never change.
constexpr absl::Duration kSlowLookInterval = absl::Seconds(5);
constexpr absl::string_view kListen = "0A";
constexpr absl::string_view kTimeWait = "06";

}  // namespace

PortUse ReadPortUse(absl::string_view sockets, int port) {
  const std::string suffix = absl::StrFormat(":%04X", port);
  PortUse use;
  for (const absl::string_view line : absl::StrSplit(sockets, '\n')) {
    // The number of the line, the local and the remote address, and the state.
    const std::vector<absl::string_view> words = absl::StrSplit(line, ' ', absl::SkipEmpty());
    if (words.size() < 4) continue;
    const bool is_local = absl::EndsWith(words[1], suffix);
    use.used |= is_local || (absl::EndsWith(words[2], suffix) && words[3] == kTimeWait);
    use.listening |= is_local && words[3] == kListen;
    use.connections += is_local && words[3] != kListen ? 1 : 0;
  }
  return use;
}

MeetingWatch::MeetingWatch(const Meeting& meeting, absl::Time start)
    : meeting_(meeting),
      start_(start),
      next_look_(meeting.port == 0 ? absl::InfiniteFuture() : start + kLookInterval) {}

PortUse MeetingWatch::Sample() {
  const PortUse use = ReadPortUse(
      absl::StrCat(ReadKernelFile("/proc/net/tcp"), "\n", ReadKernelFile("/proc/net/tcp6")),
      meeting_.port);
  used_ |= use.used;
  return use;
}

std::optional<std::string> MeetingWatch::Look(absl::Time now) {
  const PortUse use = Sample();
  if (use.listening) listening_since_ = std::min(listening_since_, now);
  next_look_ = now + (now - start_ < 2 * kMeetingPatience ? kLookInterval : kSlowLookInterval);
  std::string note = note_;
  if (used_ && (!use.listening || use.connections >= meeting_.ranks)) {
    next_look_ = absl::InfiniteFuture();
    if (!note.empty()) note = std::string(kMetNote);
  } else if (now >= listening_since_ + kMeetingPatience) {
    note = PartlyMetNote(absl::StrCat(use.connections), meeting_.ranks, meeting_.needs_launcher);
  } else if (!used_ && meeting_.has_peers && now >= start_ + 2 * kMeetingPatience) {
    note = NotMetYetNote();
  }
  if (std::exchange(note_, note) == note) return std::nullopt;
  return note;
}

std::string MeetingWatch::Conclude() {
  next_look_ = absl::InfiniteFuture();
  if (used_ || !meeting_.has_peers) return "";
  // Only a port that has long been watched in vain is evidence then.
  if (meeting_.resets_connections && note_.empty()) return "";
  return Sample().used ? "" : NeverMetNote();
}

}  // namespace slipway::submitter
