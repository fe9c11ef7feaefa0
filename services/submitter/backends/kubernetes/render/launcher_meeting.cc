#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "services/submitter/backend/command/notes.h"
#include "services/submitter/backends/kubernetes/render/launcher.h"

namespace slipway::submitter::kubernetes {
namespace {

// The rules of supervisor/meeting_watch.h. While the command runs, notes go to its log, since a pod
// has no other way to tell them. The watcher exits with 3 if it has seen the port in use, and
// otherwise with 4 if it has said so.
constexpr char kMeetingFunctions[] = R"sh(sample() {
  listening= connections=0
  for table in /proc/net/tcp /proc/net/tcp6; do
    [ -r $table ] && while read -r line here there state line; do
      case ${here#*:}/${there#*:}/$state in
        @PORT@/*/0A) used=1 listening=1 ;;
        @PORT@/*) used=1 connections=$((connections + 1)) ;;
        */@PORT@/06) used=1 ;;
      esac
    done <$table
  done
}
watch_meeting() {
  used= told= seconds=0 open=0 has_peers=@HAS_PEERS@
  trap 'kill $!; wait; [ "$used" ] && exit 3; [ "$told" ] && exit 4; exit 0' TERM
  while sleep 1 & wait $!; do
    sample
    seconds=$((seconds + 1)) now=$told
    [ "$listening" ] && open=$((open + 1))
    if [ "$used" ] && { [ ! "$listening" ] || [ $connections -ge @RANKS@ ]; }; then
      [ ! "$told" ] || echo "@PREFIX@@MET@"
      exit 3
    elif [ $open -gt @PATIENCE@ ]; then
      now="@PARTLY_MET@"
    elif [ ! "$used" ] && [ "$has_peers" ] && [ $seconds -ge $((2 * @PATIENCE@)) ]; then
      now="@NOT_MET_YET@"
    fi
    [ "$now" = "$told" ] || echo "@PREFIX@$now"
    told=$now
  done
}
conclude_meeting() {
  used=
  [ "$1" = 4 ] || [ ! "@RESETS@" ] || return 0
  [ "$1" = 3 ] || [ ! "@HAS_PEERS@" ] || { sample; [ "$used" ] || note "@NEVER_MET@"; }
}
)sh";

}  // namespace

std::string MeetingFunctions(const MeetingPoint& meeting, int port) {
  return absl::StrReplaceAll(
      kMeetingFunctions,
      {{"@PORT@", absl::StrFormat("%04X", port)},
       {"@RANKS@", absl::StrCat(meeting.ranks)},
       {"@HAS_PEERS@", meeting.has_peers ? "1" : ""},
       {"@RESETS@", meeting.resets_connections ? "1" : ""},
       {"@PATIENCE@", absl::StrCat(absl::ToInt64Seconds(kMeetingPatience))},
       {"@PREFIX@", kNotePrefix},
       {"@MET@", kMetNote},
       {"@NEVER_MET@", NeverMetNote()},
       {"@NOT_MET_YET@", NotMetYetNote()},
       {"@PARTLY_MET@", PartlyMetNote("$connections", meeting.ranks, meeting.needs_launcher)}});
}

}  // namespace slipway::submitter::kubernetes
