#include "services/submitter/backend/command/notes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace slipway::submitter {

std::string WentOnNote(absl::string_view what, absl::string_view exit_code) {
  return absl::StrCat("went on after ", what, " failed with exit code ", exit_code);
}

std::string LeftoversNote(absl::string_view program_names) {
  return absl::StrCat("left processes running, which were stopped: ", program_names);
}

std::string NeverMetNote() {
  return "never met the other replicas: its port was not used, so each may have worked alone";
}

std::string NotMetYetNote() {
  return "has not met the other replicas so far: its port has not been used";
}

std::string PartlyMetNote(absl::string_view arrived, int ranks, bool needs_launcher) {
  return absl::StrCat("is waiting for ranks that have not come: only ", arrived, " of ", ranks,
                      " have reached it",
                      needs_launcher ? " (start the script with torchrun, or set nprocPerNode to "
                                       "the processes that a replica really runs)"
                                     : "");
}

std::vector<std::string> ReadNotes(absl::string_view text) {
  std::vector<std::string> notes;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    // An unfinished line of the job's, such as a progress bar, may come before it.
    const size_t start = line.find(kNotePrefix);
    if (start != line.npos) notes.emplace_back(line.substr(start + kNotePrefix.size()));
  }
  return notes;
}

std::string JoinNotes(const std::vector<std::string>& notes) {
  return absl::StrJoin(notes, ", and ");
}

}  // namespace slipway::submitter
