#include "services/submitter/core/stacks.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/base/text.h"
#include "common/shell/programs.h"
#include "common/spec/names.h"
#include "services/submitter/core/summary.h"
#include "services/submitter/core/verdict.h"

namespace slipway::submitter {
namespace {

constexpr size_t kMaxFrameBytes = 400;
constexpr int kMaxNamedProcesses = 32;

// Takes one of faulthandler's lines.
void AddDumpLine(absl::string_view line, std::vector<Frames>& threads) {
  if (absl::StrContains(line, "(most recent call first):")) threads.emplace_back();
  if (line == "..." && !threads.empty()) {
    threads.push_back({"(not known: Python gives only the newest 100 threads of a process)"});
  }
  const size_t quote = line.rfind("\", line ");
  if (threads.empty() || !absl::StartsWith(line, "  File \"") || quote == line.npos) return;
  const absl::string_view file = line.substr(0, quote).substr(line.find('"') + 1);
  const absl::string_view place = absl::StripPrefix(line.substr(quote), "\", line ");
  threads.back().push_back(Abridge(absl::StrCat(file, ":", place), kMaxFrameBytes));
}

bool PassesThrough(const Frames& frames, std::initializer_list<absl::string_view> parts) {
  return std::ranges::any_of(frames, [parts](const std::string& frame) {
    return std::ranges::any_of(parts, [&](auto part) { return absl::StrContains(frame, part); });
  });
}

// One that starts ranks and waits for them.
bool IsLauncher(const ProbedProcess& process) {
  if (process.threads.empty()) return false;
  const Frames& main = process.threads.back();
  const auto joins_ranks = [](const std::string& frame) {
    return absl::StrContains(frame, "torch/multiprocessing/spawn.py") &&
           absl::EndsWith(frame, " in join");
  };
  return std::ranges::any_of(main, joins_ranks) ||
         PassesThrough(main, {"torch/distributed/launcher/", "accelerate/commands/launch.py",
                              "deepspeed/launcher/", "conda/cli/main_run.py"});
}

// The child of a rank, such as a data loader, has that rank's variables.
bool IsRank(const ProbedProcess& process, const std::vector<ProbedProcess>& all) {
  if (process.threads.empty() || IsLauncher(process) ||
      PassesThrough(process.threads.back(), {"multiprocessing/resource_tracker.py"})) {
    return false;
  }
  const auto parent = std::ranges::find(all, process.parent, &ProbedProcess::pid);
  return parent == all.end() || IsLauncher(*parent) ||
         std::tie(parent->rank, parent->local_rank) != std::tie(process.rank, process.local_rank);
}

struct Fold {
  std::vector<std::string> names;
  // The place of the first one's replica.
  size_t first = 0;
  // Its ranks are of roles that the job waits for, and so are expected to keep in step.
  bool is_compared = false;
  bool differs = false;
};

// By whether they are auxiliary, and their frames.
using Folds = std::map<std::pair<bool, Frames>, Fold>;

void FoldReplica(const ProbedStacks& probed, size_t place, bool is_compared, Folds& folds) {
  const std::string replica = ReplicaName(probed.replica.role(), probed.replica.index());
  std::vector<bool> is_rank;
  std::map<std::string, int> ranks;
  for (const ProbedProcess& process : probed.processes) {
    is_rank.push_back(IsRank(process, probed.processes));
    if (is_rank.back()) ++ranks[process.rank];
  }
  for (size_t at = 0; at < probed.processes.size(); ++at) {
    const ProbedProcess& process = probed.processes[at];
    std::string name = replica;
    if (!is_rank[at] || ranks[process.rank] > 1) {
      absl::StrAppend(&name, " (pid ", process.pid,
                      process.rank == "-" ? "" : " of rank " + process.rank, ")");
    } else if (process.rank != "-") {
      absl::StrAppend(&name, " (rank ", process.rank, ")");
    }
    for (const Frames& frames : process.threads) {
      const bool is_main = is_rank[at] && &frames == &process.threads.back();
      if (frames.empty() && !is_main) continue;
      Fold& fold = folds.try_emplace({!is_main, frames}, Fold{.first = place}).first->second;
      if (fold.names.empty() || fold.names.back() != name) fold.names.push_back(name);
      fold.is_compared |= is_main && is_compared;
    }
  }
}

// The file of the outermost frame that is not Python's own.
std::string ScriptOf(const Frames& frames) {
  const auto own = std::find_if(frames.rbegin(), frames.rend(), [](const std::string& frame) {
    return !absl::StartsWith(frame, "<frozen") && !absl::StrContains(frame, "/runpy.py:");
  });
  return own == frames.rend() ? "" : own->substr(0, own->rfind(':'));
}

// Among the ranks of one script, those that wait for their peers are in order, and so are most.
void MarkDiffering(Folds& folds) {
  std::map<std::string, std::vector<Folds::value_type*>> by_script;
  for (auto& entry : folds) {
    if (entry.second.is_compared) by_script[ScriptOf(entry.first.second)].push_back(&entry);
  }
  const auto standing = [](const Folds::value_type* entry) {
    const Frames& frames = entry->first.second;
    const bool waits = !frames.empty() && absl::StrContains(frames.front(), "torch/distributed/");
    return std::pair(waits, entry->second.names.size());
  };
  for (auto& [script, entries] : by_script) {
    std::ranges::stable_sort(entries, std::greater(), standing);
    if (entries.size() < 2 || standing(entries[0]) == standing(entries[1])) continue;
    for (auto* entry : entries) entry->second.differs = entry != entries.front();
  }
}

// The innermost frame of the user's own, with its file's name alone.
std::string PlaceIn(const Frames& frames) {
  const auto own = std::ranges::find_if(frames, [](const std::string& frame) {
    return !absl::StrContains(frame, "/lib/python") && !absl::StartsWith(frame, "<frozen");
  });
  if (frames.empty()) return "no Python code";
  return std::string(shell::BaseName(own == frames.end() ? frames.front() : *own));
}

void AddWarnings(const std::vector<ProbedStacks>& replicas, v1::StackReport& report) {
  std::map<std::string, std::vector<std::string>> by_trouble;
  for (const ProbedStacks& probed : replicas) {
    const auto has = [&probed](const char* state) {
      return std::ranges::count(probed.processes, state, &ProbedProcess::state) > 0;
    };
    std::string trouble = probed.error;
    if (trouble.empty() && probed.processes.empty()) trouble = "no Python process runs";
    if (has("silent")) trouble = "a Python process did not answer";
    if (has("unhooked")) {
      trouble =
          "a Python process lacks Slipway's hook; start it with `cmd` and with no -E, -I or -S, "
          "and "
          "add to PYTHONPATH without replacing it, as in PYTHONPATH=src:$PYTHONPATH";
    }
    if (trouble.empty()) continue;
    by_trouble[trouble].push_back(ReplicaName(probed.replica.role(), probed.replica.index()));
  }
  for (const auto& [trouble, names] : by_trouble) {
    report.add_warnings(absl::StrCat(JoinNames(names), ": ", trouble));
  }
}

}  // namespace

std::vector<ProbedProcess> ReadProbedProcesses(absl::string_view answer) {
  constexpr size_t kMaxProcesses = 1024;
  constexpr size_t kMaxHeadingBytes = 100;
  std::vector<ProbedProcess> processes;
  for (const absl::string_view line : absl::StrSplit(answer, '\n')) {
    if (!absl::StartsWith(line, "process ")) {
      if (!processes.empty()) AddDumpLine(line, processes.back().threads);
      continue;
    }
    if (processes.size() == kMaxProcesses) break;
    const std::vector<std::string> words = absl::StrSplit(Abridge(line, kMaxHeadingBytes), ' ');
    if (words.size() == 6) processes.push_back({words[1], words[2], words[3], words[4], words[5]});
  }
  return processes;
}

std::vector<std::vector<Frames>> ReadAbortedStacks(const std::vector<std::string>& lines) {
  std::vector<std::vector<Frames>> processes;
  for (const std::string& line : lines) {
    if (absl::StrContains(line, "Fatal Python error: Aborted")) processes.emplace_back();
    // A traceback has a comma before the function's name.
    if (!processes.empty() && !absl::StrContains(line, ", in "))
      AddDumpLine(line, processes.back());
  }
  return processes;
}

FoldedStacks FoldStacks(const Group& group, const std::vector<ProbedStacks>& replicas,
                        size_t max_bytes) {
  Folds folds;
  for (size_t place = 0; place < replicas.size(); ++place) {
    const bool is_awaited = RoleOf(group, replicas[place].replica).awaited == Awaited::kAlways;
    FoldReplica(replicas[place], place, is_awaited, folds);
  }
  MarkDiffering(folds);
  std::vector<const Folds::value_type*> ordered;
  for (const auto& entry : folds) ordered.push_back(&entry);
  std::ranges::stable_sort(ordered, {}, [](const auto* entry) {
    return std::tuple(entry->first.first, !entry->second.differs, entry->second.first);
  });

  FoldedStacks folded;
  v1::StackReport& report = folded.report;
  std::vector<std::string> differing;
  size_t bytes = 0;
  for (const auto* entry : ordered) {
    const auto& [auxiliary, frames] = entry->first;
    const Fold& fold = entry->second;
    if (fold.differs) differing.insert(differing.end(), fold.names.begin(), fold.names.end());
    if (bytes > max_bytes) continue;
    v1::Stack& stack = *report.add_stacks();
    stack.set_count(static_cast<int>(fold.names.size()));
    stack.mutable_processes()->Add(
        fold.names.begin(), fold.names.begin() + std::min(stack.count(), kMaxNamedProcesses));
    stack.mutable_frames()->Add(frames.begin(), frames.end());
    stack.set_auxiliary(auxiliary);
    stack.set_differs(fold.differs);
    bytes += stack.ByteSizeLong();
  }
  if (!differing.empty()) {
    const auto& [key, first] = *ordered.front();
    folded.suspect = first.first;
    report.set_summary(absl::StrCat(
        JoinNames(differing), differing.size() == 1 ? " differs" : " differ", " from the others: ",
        differing.size() == 1 ? "it" : first.names.front(), " is at ", PlaceIn(key.second)));
  }
  AddWarnings(replicas, report);
  if (const size_t left_out = ordered.size() - report.stacks_size(); left_out > 0) {
    report.add_warnings(absl::StrCat(left_out, " more stacks were left out"));
  }
  return folded;
}

}  // namespace slipway::submitter
