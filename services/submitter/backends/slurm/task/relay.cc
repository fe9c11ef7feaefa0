#include "services/submitter/backends/slurm/task/relay.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/directory.h"
#include "common/base/disk.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/slurm/task/probe_exchange.h"
#include "services/submitter/supervisor/launch.h"

namespace slipway::submitter::slurm {
namespace {

// Sends a log's new bytes to the file server, which a client may otherwise put off for 30 s.
class LogFlusher {
 public:
  explicit LogFlusher(std::string directory)
      : directory_(std::move(directory)), is_needed_(IsOnNetwork(directory_)) {}

  void Flush() {
    if (!is_needed_) return;
    for (const std::string& name : ListDirectory(directory_)) {
      const std::string path = absl::StrCat(directory_, "/", name);
      struct stat about = {};
      if (stat(path.c_str(), &about) != 0) continue;
      if (std::exchange(sizes_[name], about.st_size) == about.st_size) continue;
      fdatasync(FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).get());
    }
  }

 private:
  const std::string directory_;
  const bool is_needed_;
  std::map<std::string, off_t> sizes_;
};

// False at the end of the pipe.
bool ReadMore(int pipe, std::string& bytes) {
  std::array<char, 16 << 10> buffer;
  const ssize_t size = read(pipe, buffer.data(), buffer.size());
  if (size > 0) bytes.append(buffer.data(), size);
  return size > 0;
}

}  // namespace

absl::Status RelaySupervisor(const std::vector<std::string>& arguments,
                             const Instructions& instructions, const RunDirectory& run, int rank,
                             Interruptions& interruptions) {
  constexpr absl::Duration kFlushEvery = absl::Milliseconds(500);
  constexpr absl::Duration kDiskPatience = absl::Minutes(5);
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FileError("make", "a pipe");
  const FileDescriptor input(ends[0]);
  ASSIGN_OR_RETURN(const pid_t supervisor,
                   SpawnSupervisor(arguments, instructions, FileDescriptor(ends[1]).get()));

  const std::string journal_path = run.JournalPath(rank);
  ProbeResponder probes(run, rank);
  LogFlusher flusher(instructions.log_directory);
  absl::Time next_flush = absl::Now() + kFlushEvery;
  std::string heard;
  // How much of that is in `unwritten` or in the file. It ends with a whole field.
  size_t passed_on = 0;
  std::string unwritten;
  bool interrupted = false;
  for (bool is_open = true; is_open;) {
    if (interruptions.Wait(input.get(), absl::InfiniteDuration()))
      is_open = ReadMore(input.get(), heard);
    // After the reading, so that whatever has caused the news has been seen.
    const Interruption interruption = interruptions.Look();
    const bool is_new = interruption != Interruption::kNone && !std::exchange(interrupted, true);
    if (is_new && !Journal::Decode(heard.substr(0, passed_on)).exit) {
      unwritten += TaskJournal::EncodeInterruption(interruption);
    }
    const size_t whole = heard.rfind('\0') + 1;
    unwritten.append(heard, passed_on, whole - passed_on);
    passed_on = whole;
    // A probe may have ended the replica, and its answer is not awaited after that.
    if (!unwritten.empty() && Journal::Decode(heard).done) probes.Finish();
    // The log goes first, since the cause of a failure is read from it.
    if (!unwritten.empty() || absl::Now() >= next_flush) {
      flusher.Flush();
      next_flush = absl::Now() + kFlushEvery;
    }
    if (!unwritten.empty() && AppendToFile(journal_path, unwritten).ok()) unwritten.clear();
    // Only now, or a peer that fails of this stop could be taken for the cause.
    if (is_new) kill(supervisor, kStopSignal);
    if (is_open) probes.AnswerIfAsked(supervisor);
  }
  waitpid(supervisor, nullptr, 0);

  for (const absl::Time limit = absl::Now() + kDiskPatience; !unwritten.empty();) {
    absl::Status written = AppendToFile(journal_path, unwritten);
    if (written.ok()) break;
    if (absl::IsNotFound(written) || absl::Now() > limit) return written;
    absl::SleepFor(absl::Seconds(1));
  }
  return Journal::Decode(heard).done ? absl::OkStatus()
                                     : absl::AbortedError("its supervisor was killed");
}

}  // namespace slipway::submitter::slurm
