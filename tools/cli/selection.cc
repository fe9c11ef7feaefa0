#include "tools/cli/selection.h"

#include <algorithm>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/base/status_macros.h"
#include "common/spec/names.h"
#include "tools/cli/paging.h"

namespace slipway::cli {
namespace {

// After this answer to a lookup by id, the reference may still be a name.
bool IsNoSuchId(const absl::Status& status) {
  return absl::IsNotFound(status) || absl::IsInvalidArgument(status);
}

absl::Status NoSuchName(absl::string_view noun, const std::string& name,
                        absl::string_view list_command) {
  return absl::NotFoundError(absl::StrCat("no ", noun, " has the id or name \"", name, "\"; `",
                                          list_command, "` shows them"));
}

// For a name that several have: notes that the newest is taken, or refuses if `shared` forbids it.
absl::Status TakeNewestOrRefuse(absl::string_view noun, const std::string& name,
                                absl::string_view list_command, const std::string& newest_id,
                                SharedName shared, Console& console) {
  const std::string named = absl::StrCat(noun, "s are named \"", name, "\"; ");
  if (shared != SharedName::kTakeNewest) {
    return absl::InvalidArgumentError(
        absl::StrCat("several ", named, "give an id from `", list_command, "`"));
  }
  console.Note(absl::StrCat("Several ", named, "this is the newest, ", newest_id));
  return absl::OkStatus();
}

absl::StatusOr<v1::Sweep> GetSweep(const std::string& id, client::Client& client) {
  v1::GetSweepRequest request;
  request.set_id(id);
  return client.Send(request);
}

}  // namespace

absl::StatusOr<v1::Experiment> FindExperiment(const std::string& reference, SharedName shared,
                                              client::Client& client, Console& console) {
  absl::StatusOr<v1::Experiment> by_id = client.Get(reference);
  if (!IsNoSuchId(by_id.status())) return by_id;
  v1::ListExperimentsRequest request;
  request.set_name(reference);
  ASSIGN_OR_RETURN(const v1::ListExperimentsResponse named, ListUpTo(request, 2, client));
  if (named.experiments().empty()) {
    if (GetSweep(reference, client).ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          reference, " is a sweep; see `slipway sweep --help`, or name one of its trials"));
    }
    return NoSuchName("experiment", reference, "slipway list");
  }
  const v1::Experiment& newest = named.experiments(0);
  if (named.experiments_size() == 1) return newest;
  if (shared == SharedName::kTakeUnfinished) {
    request.set_filter("phase = PENDING OR phase = RUNNING OR phase = RESTARTING");
    ASSIGN_OR_RETURN(const v1::ListExperimentsResponse unfinished, ListUpTo(request, 2, client));
    if (unfinished.experiments_size() == 1) return unfinished.experiments(0);
  }
  RETURN_IF_ERROR(TakeNewestOrRefuse("experiment", reference, "slipway list --name " + reference,
                                     newest.id(), shared, console));
  return newest;
}

absl::StatusOr<v1::Sweep> FindSweep(const std::string& reference, SharedName shared,
                                    client::Client& client, Console& console) {
  constexpr char kListCommand[] = "slipway sweep list";
  absl::StatusOr<v1::Sweep> by_id = GetSweep(reference, client);
  if (!IsNoSuchId(by_id.status())) return by_id;
  v1::ListSweepsRequest request;
  request.set_name(reference);
  // The server cannot filter sweeps by phase, and it lists them without their specs.
  const int limit = shared == SharedName::kTakeUnfinished ? std::numeric_limits<int>::max() : 2;
  ASSIGN_OR_RETURN(const v1::ListSweepsResponse named, ListUpTo(request, limit, client));
  if (named.sweeps().empty()) return NoSuchName("sweep", reference, kListCommand);
  const std::string& newest_id = named.sweeps(0).id();
  if (named.sweeps_size() == 1) return GetSweep(newest_id, client);
  const auto runs = [](const v1::Sweep& sweep) { return !IsTerminal(sweep.status().phase()); };
  if (shared == SharedName::kTakeUnfinished && std::ranges::count_if(named.sweeps(), runs) == 1) {
    return GetSweep(std::ranges::find_if(named.sweeps(), runs)->id(), client);
  }
  RETURN_IF_ERROR(TakeNewestOrRefuse("sweep", reference, kListCommand, newest_id, shared, console));
  return GetSweep(newest_id, client);
}

absl::StatusOr<v1::Phase> ParsePhase(const std::string& word) {
  v1::Phase phase = v1::PHASE_UNSPECIFIED;
  const std::string upper = absl::AsciiStrToUpper(word);
  if (word.empty() ||
      v1::Phase_Parse(absl::StrCat("PHASE_", absl::StripPrefix(upper, "PHASE_")), &phase)) {
    return phase;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "--phase: \"", word,
      "\" is no phase; write pending, running, restarting, succeeded, failed or cancelled"));
}

Argument ExperimentArgument(std::string& reference, bool required) {
  return {.names = "EXPERIMENT",
          .value = &reference,
          .help = "An experiment's id or name",
          .required = required};
}

Argument FilterArgument(std::string& filter) {
  return {"--filter", &filter, "Only those that match, as in 'labels.project = llm'", "FILTER"};
}

Argument OnlyNamespaceArgument(std::string& name_space) {
  return {"-n,--namespace", &name_space, "Only this namespace", "NAME"};
}

void Selection::AddTo(Arguments& arguments) {
  arguments.push_back({"EXPERIMENT", &references, "Ids or names of experiments"});
  arguments.push_back({"--tag", &tag, "Instead: all experiments with this tag", "TAG"});
  arguments.push_back({"--filter", &filter, "Instead: all experiments that match", "FILTER"});
  arguments.push_back({"-n,--namespace", &name_space, "With those: only this namespace", "NAME"});
}

absl::StatusOr<std::vector<v1::Experiment>> Selection::Find(SharedName shared,
                                                            client::Client& client,
                                                            Console& console) const {
  if (references.empty() != is_query()) {
    return absl::InvalidArgumentError(
        "give either experiments' ids or names, or --tag or --filter");
  }
  if (!is_query() && !name_space.empty()) {
    return absl::InvalidArgumentError("--namespace goes only with --tag or --filter");
  }
  if (is_query()) {
    // It would match everything.
    if (tag.empty() && absl::StripAsciiWhitespace(filter).empty()) {
      return absl::InvalidArgumentError("--filter: is blank");
    }
    v1::ListExperimentsRequest request;
    request.set_filter(filter);
    request.set_tag(tag);
    request.set_namespace_(name_space);
    ASSIGN_OR_RETURN(const auto list, ListUpTo(request, std::numeric_limits<int>::max(), client));
    if (list.experiments().empty()) {
      if (!filter.empty()) return absl::NotFoundError("no experiment matches the filter");
      return absl::NotFoundError(absl::StrCat("no experiment has the tag \"", tag, "\""));
    }
    return std::vector(list.experiments().rbegin(), list.experiments().rend());
  }
  std::vector<v1::Experiment> found;
  std::set<std::string> ids;
  for (const std::string& reference : references) {
    ASSIGN_OR_RETURN(v1::Experiment experiment, FindExperiment(reference, shared, client, console));
    if (ids.insert(experiment.id()).second) found.push_back(std::move(experiment));
  }
  return found;
}

}  // namespace slipway::cli
