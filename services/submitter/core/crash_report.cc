#include "services/submitter/core/crash_report.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"

namespace slipway::submitter {
namespace {

constexpr size_t kShownLines = 20;
// A program that goes on writing for longer than this after a traceback has survived it.
constexpr absl::Duration kLongestShutdown = absl::Minutes(1);
// Lines that follow a traceback so soon belong to it, as Hydra's hint does.
constexpr absl::Duration kSameMessage = absl::Milliseconds(200);

constexpr absl::string_view kTracebackHeader = "Traceback (most recent call last):";
constexpr absl::string_view kChainMarks[] = {"During handling of the above exception",
                                             "The above exception was the direct cause",
                                             "Original Traceback"};
constexpr absl::string_view kSyntaxErrors[] = {"IndentationError", "SyntaxError", "TabError"};
constexpr absl::string_view kImportErrors[] = {"ImportError", "ModuleNotFoundError"};
// What a launcher raises when one of its ranks has failed, or it is told to stop.
constexpr absl::string_view kLauncherErrors[] = {"ChildFailedError", "ProcessExitedException",
                                                 "ProcessRaisedException", "SignalException"};
// From Gloo, NCCL, PyTorch's store, gRPC, JAX, TensorFlow and XGBoost. Letter case is ignored.
constexpr absl::string_view kLostPeerPhrases[] = {"connection reset",
                                                  "connection closed by peer",
                                                  "connection closed by remote peer",
                                                  "broken pipe",
                                                  "DistNetworkError",
                                                  "DistStoreError",
                                                  "RendezvousConnection",
                                                  "ncclRemoteError",
                                                  "remote process exited",
                                                  "communicator was aborted",
                                                  "collective operation timeout",
                                                  "third_party/gloo/",
                                                  "gloo/transport/",
                                                  "Gloo all-reduce failed",
                                                  "is killed by signal: Terminated",
                                                  "another task died",
                                                  "distributed service detected fatal errors",
                                                  "UnavailableError",
                                                  "Collective ops is aborted",
                                                  "Socket closed"};

bool MentionsAny(absl::string_view text, absl::Span<const absl::string_view> phrases) {
  const std::string lower = absl::AsciiStrToLower(text);
  return std::ranges::any_of(phrases, [&lower](absl::string_view phrase) {
    return absl::StrContains(lower, absl::AsciiStrToLower(phrase));
  });
}

// The length of the "[rank1]: " or "[default0]:" at the start of `text`, by which PyTorch and
// torchrun mark a rank's lines. Zero if there is none.
size_t RankMarkLength(absl::string_view text) {
  const size_t end = text.find("]:");
  if (!absl::StartsWith(text, "[") || end >= 20 || !absl::ascii_isdigit(text[end - 1])) return 0;
  return end +
         (absl::StartsWith(text, "[rank") && absl::StartsWith(text.substr(end), "]: ") ? 3 : 2);
}

// A line's last mark of a rank, and what Python wrote after it.
std::pair<absl::string_view, absl::string_view> SplitRank(absl::string_view line) {
  // A traceback may begin on the unfinished line of a progress bar.
  if (absl::EndsWith(line, kTracebackHeader)) {
    const absl::string_view last = absl::ClippedSubstr(line, line.rfind('['));
    if (RankMarkLength(last) > 0) line = last;
  }
  absl::string_view rank;
  while (const size_t length = RankMarkLength(line)) {
    rank = absl::StripTrailingAsciiWhitespace(line.substr(0, length));
    line.remove_prefix(length);
  }
  // The members of an exception group stand behind a margin.
  absl::string_view member = absl::StripLeadingAsciiWhitespace(line);
  return {rank, absl::ConsumePrefix(&member, "| ") ? member : line};
}

// The type in "package.KeyError: 'label'" or "KeyboardInterrupt". Empty for any other line.
absl::string_view ExceptionType(absl::string_view line) {
  const absl::string_view path = line.substr(0, line.find(':'));
  const auto is_part = [](char one) {
    return absl::ascii_isalnum(one) || absl::StrContains("._<>", one);
  };
  const absl::string_view type = path.substr(path.rfind('.') + 1);
  // This leaves out a logger's "WARNING:", which another thread may write in between.
  const bool is_type =
      std::ranges::all_of(path, is_part) && std::ranges::any_of(type, absl::ascii_islower);
  return is_type ? type : "";
}

struct Traceback {
  absl::string_view rank;
  absl::Time time;
  // It begins in the main module, as that of an exception that nothing caught does.
  bool from_main = false;
  bool has_frames = false;
  // It was raised in handling the one before it.
  bool chained = false;
  absl::string_view exception;
  size_t last_line = 0;

  bool lost_peer() const { return MentionsAny(exception, kLostPeerPhrases); }
};

std::vector<Traceback> FindTracebacks(const std::vector<TailLine>& tail) {
  std::vector<Traceback> found;
  // By rank, since the lines of several may be interleaved.
  std::map<absl::string_view, Traceback> open;
  std::map<absl::string_view, bool> chains;
  for (size_t number = 0; number < tail.size(); ++number) {
    const auto [rank, text] = SplitRank(tail[number].text);
    chains[rank] |= MentionsAny(text, kChainMarks);
    if (absl::EndsWith(text, kTracebackHeader)) {
      open[rank] = {.rank = rank, .time = tail[number].time, .chained = chains[rank]};
      chains[rank] = false;
      continue;
    }
    // A script that does not compile has no frames, and so no header.
    if (std::ranges::count(kSyntaxErrors, ExceptionType(text)) > 0) {
      open.try_emplace(rank,
                       Traceback{rank, tail[number].time, /*from_main=*/true, /*has_frames=*/true});
    }
    const auto entry = open.find(rank);
    if (entry == open.end()) continue;
    Traceback& traceback = entry->second;
    if (absl::StartsWith(text, "  File ") && !std::exchange(traceback.has_frames, true)) {
      traceback.from_main =
          absl::EndsWith(text, "in <module>") || absl::EndsWith(text, "in _run_module_as_main");
    } else if (traceback.has_frames && !ExceptionType(text).empty()) {
      traceback.exception = absl::StripTrailingAsciiWhitespace(text);
      traceback.last_line = number;
      found.push_back(traceback);
      open.erase(entry);
    }
  }
  return found;
}

// Makes one of each chain. It keeps the last exception, unless only the first tells whether the
// fault was a peer's.
std::vector<Traceback> JoinChains(const std::vector<Traceback>& tracebacks) {
  std::vector<Traceback> stopped;
  for (const Traceback& next : tracebacks) {
    const auto first =
        std::find_if(stopped.rbegin(), stopped.rend(),
                     [&next](const Traceback& one) { return one.rank == next.rank; });
    if (!next.chained || first == stopped.rend()) {
      stopped.push_back(next);
      continue;
    }
    first->from_main |= next.from_main;
    first->last_line = next.last_line;
    if (first->lost_peer() == next.lost_peer()) first->exception = next.exception;
  }
  return stopped;
}

// Removes the tracebacks of launchers, and returns whether there were any.
bool RemoveLaunchers(std::vector<Traceback>& tracebacks) {
  const size_t count = tracebacks.size();
  std::erase_if(tracebacks, [count](const Traceback& one) {
    const absl::string_view type = ExceptionType(one.exception);
    return std::ranges::count(kLauncherErrors, type) > 0 ||
           (type == "CalledProcessError" && count > 1);
  });
  return tracebacks.size() < count;
}

// The last one, or an earlier one of another rank of the replica if the last is only its effect.
std::optional<Traceback> ChooseFatal(const std::vector<Traceback>& tracebacks, bool has_launcher) {
  if (tracebacks.empty()) return std::nullopt;
  const Traceback& last = tracebacks.back();
  const auto own_fault =
      std::find_if(tracebacks.rbegin(), tracebacks.rend(), [&](const Traceback& one) {
        // A rank's lines are marked only once it has stopped the others.
        const bool may_be_other_rank = last.rank.empty()
                                           ? has_launcher && one.rank.empty()
                                           : !one.rank.empty() && one.rank != last.rank;
        return !one.lost_peer() && (&one == &last || (may_be_other_rank && one.from_main &&
                                                      last.time - one.time < kLongestShutdown));
      });
  return own_fault == tracebacks.rend() ? last : *own_fault;
}

// Judges by what follows the traceback, which for a fatal one is at most a shutdown's output.
bool EndedProgram(const Traceback& traceback, const std::vector<TailLine>& tail, bool has_launcher,
                  bool mentions_lost_peer) {
  if (traceback.last_line + 1 == tail.size()) return true;
  const absl::Duration outlived = tail.back().time - tail[traceback.last_line].time;
  // Scripts often log and survive these in their main module, and a fatal one comes too early for
  // there to be anything to shut down.
  if (!has_launcher && std::ranges::count(kImportErrors, ExceptionType(traceback.exception)) > 0) {
    return false;
  }
  if (!traceback.from_main && !has_launcher) return outlived < kSameMessage;
  return outlived < kLongestShutdown || mentions_lost_peer;
}

std::vector<std::string> LinesBefore(const std::vector<TailLine>& tail, size_t end) {
  std::vector<std::string> lines;
  for (size_t number = end - std::min(end, kShownLines); number < end; ++number) {
    lines.push_back(tail[number].text);
  }
  return lines;
}

}  // namespace

CrashReport CrashReport::Read(const std::vector<TailLine>& tail) {
  CrashReport report{.lines = LinesBefore(tail, tail.size())};
  report.lost_peer = std::ranges::any_of(
      report.lines, [](const std::string& line) { return MentionsAny(line, kLostPeerPhrases); });
  std::vector<Traceback> tracebacks = JoinChains(FindTracebacks(tail));
  const bool has_launcher = RemoveLaunchers(tracebacks);
  const std::optional<Traceback> fatal = ChooseFatal(tracebacks, has_launcher);
  if (!fatal) return report;
  const size_t end = fatal->last_line + 1;
  if (!EndedProgram(*fatal, tail, has_launcher, report.lost_peer)) return report;

  report.exception = std::string(fatal->exception);
  report.time = fatal->time;
  report.ends_with_exception = end == tail.size();
  report.lost_peer = fatal->lost_peer();
  if (tail.size() - end > kShownLines / 2) report.lines = LinesBefore(tail, end);
  return report;
}

}  // namespace slipway::submitter
