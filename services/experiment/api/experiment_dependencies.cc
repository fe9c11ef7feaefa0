// How Experiments finds what `meta.after` names.

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/status_macros.h"
#include "common/base/wording.h"
#include "services/experiment/api/experiments.h"
#include "services/experiment/model/job_home.h"

namespace slipway::experiment {
namespace {

v1::Dependency DependencyOn(const Record& record) {
  v1::Dependency dependency;
  dependency.set_id(record.experiment().id());
  dependency.set_name(record.experiment().spec().meta().name());
  return dependency;
}

}  // namespace

absl::StatusOr<Record> Experiments::FindDependency(const Caller& caller, const std::string& entry,
                                                   const std::string& earlier_id,
                                                   const Siblings& siblings) {
  const auto [first, end] = siblings.equal_range(entry);
  if (first != end) {
    if (std::next(first) == end) return first->second;
    return absl::NotFoundError(absl::StrCat(Quote(entry), " is the name of several of these jobs"));
  }
  absl::StatusOr<Record> found = Find(caller, earlier_id.empty() ? entry : earlier_id);
  // The directory of one that has been resumed is its successor's to finish.
  while (found.ok() && !found->experiment().status().resumed_as().empty()) {
    absl::StatusOr<Record> later = Find(caller, found->experiment().status().resumed_as());
    if (!later.ok()) break;
    found = std::move(later);
  }
  if (!absl::IsNotFound(found.status())) return found;
  if (!earlier_id.empty()) {
    return absl::NotFoundError(absl::StrCat(Quote(entry), " (", earlier_id,
                                            ") has been deleted; name ",
                                            "another, as with --set 'meta.after=[ID]'"));
  }
  return absl::NotFoundError(absl::StrCat(
      Quote(entry), " is neither the id of an experiment nor the name of a job in the same file"));
}

absl::Status Experiments::ResolveDependencies(const Caller& caller, const Record& original,
                                              const Siblings& siblings, Record& record) {
  v1::Experiment& experiment = *record.mutable_experiment();
  v1::Meta& meta = *experiment.mutable_spec()->mutable_meta();
  const v1::Meta& earlier_meta = original.experiment().spec().meta();
  const auto entries = std::exchange(*meta.mutable_after(), {});
  for (int index = 0; index < entries.size(); ++index) {
    const std::string field = absl::StrCat("meta.after[", index, "]");
    const int place = static_cast<int>(std::ranges::find(earlier_meta.after(), entries[index]) -
                                       earlier_meta.after().begin());
    v1::Dependency dependency;
    if (place < original.dependency_homes_size() &&
        meta.namespace_() == earlier_meta.namespace_()) {
      dependency = original.experiment().status().dependencies(place);
    }
    const auto found = FindDependency(caller, entries[index], dependency.id(), siblings);
    JobHome home;
    if (dependency.succeeded() && absl::IsNotFound(found.status())) {
      home = original.dependency_homes(place);
    } else {
      if (absl::IsNotFound(found.status())) return BadRequest(field, found.status().message());
      RETURN_IF_ERROR(found.status());
      if (found->experiment().spec().meta().namespace_() != meta.namespace_()) {
        return BadRequest(field, "is in another namespace; a job waits only for those of its own");
      }
      dependency = DependencyOn(*found);
      home = HomeOf(*found);
    }
    if (std::ranges::count(experiment.status().dependencies(), dependency.id(),
                           &v1::Dependency::id) > 0) {
      continue;
    }
    meta.add_after(entries[index]);
    *record.add_dependency_homes() = home;
    if (home.target() != record.target()) {
      *experiment.add_warnings() =
          MakeViolation(field, "runs on another target, so this job does not get its directory");
    }
    *experiment.mutable_status()->add_dependencies() = std::move(dependency);
  }
  return absl::OkStatus();
}

absl::Status Experiments::RefuseCycles(const std::vector<Insertion>& drafts) {
  std::map<std::string, const v1::Experiment*> unchecked;
  for (const Insertion& draft : drafts) {
    unchecked[draft.record.experiment().id()] = &draft.record.experiment();
  }
  // Each on the path, and the next of its dependencies to follow.
  std::vector<std::pair<const v1::Experiment*, int>> path;
  std::set<const v1::Experiment*> on_path;
  while (!unchecked.empty()) {
    if (path.empty()) on_path = {path.emplace_back(unchecked.begin()->second, 0).first};
    const v1::Experiment* const experiment = path.back().first;
    const int next = path.back().second++;
    if (next == experiment->status().dependencies_size()) {
      unchecked.erase(experiment->id());
      on_path.erase(experiment);
      path.pop_back();
      continue;
    }
    const auto found = unchecked.find(experiment->status().dependencies(next).id());
    if (found == unchecked.end()) continue;
    if (on_path.insert(found->second).second) {
      path.emplace_back(found->second, 0);
      continue;
    }
    std::vector<std::string> names;
    for (const auto& [step, unused] : path) {
      if (step == found->second || !names.empty()) names.push_back(step->spec().meta().name());
    }
    return BadRequest("meta.after", absl::StrCat("has a cycle, so none of these could start: ",
                                                 absl::StrJoin(names, " waits for "), " waits for ",
                                                 names.front()));
  }
  return absl::OkStatus();
}

}  // namespace slipway::experiment
