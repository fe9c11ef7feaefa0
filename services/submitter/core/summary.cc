#include "services/submitter/core/summary.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/names.h"

namespace slipway::submitter {
namespace {

constexpr size_t kMostNames = 8;
constexpr size_t kMostNotes = 4;

using Names = std::vector<std::string>;

std::string NameOf(const v1::Replica& replica) {
  return ReplicaName(replica.role(), replica.index());
}

Names NamesOf(const Group& group, const Replicas& replicas, Awaited awaited,
              absl::FunctionRef<bool(const v1::Replica&)> test) {
  Names names;
  for (const v1::Replica& replica : replicas) {
    if (RoleOf(group, replica).awaited == awaited && test(replica))
      names.push_back(NameOf(replica));
  }
  return names;
}

// Replicas with the same note share a sentence.
void AddNotes(const Replicas& replicas, std::vector<std::string>& sentences) {
  std::map<std::string, Names> by_note;
  for (const v1::Replica& replica : replicas) {
    const bool has_note = replica.state() == v1::REPLICA_STATE_RUNNING ||
                          replica.state() == v1::REPLICA_STATE_SUCCEEDED;
    if (has_note && !replica.message().empty())
      by_note[replica.message()].push_back(NameOf(replica));
  }
  size_t told = 0;
  for (const auto& [note, names] : by_note) {
    if (told++ == kMostNotes) {
      sentences.emplace_back("see also the messages of the other replicas");
      return;
    }
    sentences.push_back(absl::StrCat(JoinNames(names), " ", note));
  }
}

}  // namespace

std::string JoinNames(Names names) {
  if (names.size() > kMostNames + 1) {
    names[kMostNames] = absl::StrCat(names.size() - kMostNames, " more");
    names.resize(kMostNames + 1);
  }
  if (names.size() == 1) return names.front();
  return absl::StrCat(absl::StrJoin(names.begin(), names.end() - 1, ", "), " and ", names.back());
}

std::string SummariseRunning(const Group& group, const Replicas& replicas,
                             absl::Duration evaluator_grace) {
  const auto goes_on = [](const v1::Replica& replica) { return !HasEnded(replica); };
  const auto succeeded = [](const v1::Replica& replica) {
    return replica.state() == v1::REPLICA_STATE_SUCCEEDED;
  };
  std::vector<std::string> sentences;
  if (std::ranges::any_of(replicas, succeeded)) {
    const Names awaited = NamesOf(group, replicas, Awaited::kAlways, goes_on);
    const Names graced = NamesOf(group, replicas, Awaited::kForGrace, goes_on);
    if (!awaited.empty()) {
      sentences.push_back(absl::StrCat("waiting for ", JoinNames(awaited), " to finish"));
    } else if (!graced.empty()) {
      sentences.push_back(absl::StrCat("waiting for ", JoinNames(graced), " to finish, for up to ",
                                       absl::FormatDuration(evaluator_grace),
                                       " (evaluatorGraceSeconds)"));
    }
  }
  AddNotes(replicas, sentences);
  return absl::StrJoin(sentences, "; ");
}

std::string SummariseSuccess(const Group& group, const Replicas& replicas) {
  const auto stopped = [](const v1::Replica& replica) {
    return replica.state() == v1::REPLICA_STATE_STOPPED;
  };
  const auto failed = [](const v1::Replica& replica) {
    return replica.state() == v1::REPLICA_STATE_FAILED;
  };
  std::vector<std::string> sentences;
  const auto add = [&sentences](const char* before, const Names& names, const char* after) {
    if (!names.empty()) sentences.push_back(absl::StrCat(before, JoinNames(names), after));
  };
  add("stopped ", NamesOf(group, replicas, Awaited::kForGrace, stopped),
      ", which had not finished");
  add("stopped ", NamesOf(group, replicas, Awaited::kNever, stopped),
      ", which the job does not wait for");
  add("", NamesOf(group, replicas, Awaited::kNever, failed), " failed after the work was done");
  AddNotes(replicas, sentences);
  return absl::StrJoin(sentences, "; ");
}

}  // namespace slipway::submitter
