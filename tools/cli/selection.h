#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/client/client.h"
#include "tools/cli/command.h"
#include "tools/cli/output/console.h"

// From what the user typed to the experiments or the sweep that they mean.
namespace slipway::cli {

// What to do with a name that several experiments or sweeps have. A command that changes something
// refuses, or takes the one that has not finished if there is just one.
enum class SharedName { kTakeNewest, kTakeUnfinished, kRefuse };

// `reference` is an id or a name.
absl::StatusOr<v1::Experiment> FindExperiment(const std::string& reference, SharedName shared,
                                              client::Client& client, Console& console);
absl::StatusOr<v1::Sweep> FindSweep(const std::string& reference, SharedName shared,
                                    client::Client& client, Console& console);

// The value of --phase; empty is any phase.
absl::StatusOr<v1::Phase> ParsePhase(const std::string& word);

// The one positional EXPERIMENT.
Argument ExperimentArgument(std::string& reference, bool required = true);

// --filter.
Argument FilterArgument(std::string& filter);
Argument OnlyNamespaceArgument(std::string& name_space);

// Several experiments: EXPERIMENT..., or --tag and --filter.
struct Selection {
  void AddTo(Arguments& arguments);

  // At least one, with no repeats; those of a query oldest first.
  absl::StatusOr<std::vector<v1::Experiment>> Find(SharedName shared, client::Client& client,
                                                   Console& console) const;

  bool is_query() const { return !tag.empty() || !filter.empty(); }

  std::vector<std::string> references;
  std::string tag;
  std::string filter;
  std::string name_space;
};

}  // namespace slipway::cli
