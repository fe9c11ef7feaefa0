#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/base/status_macros.h"
#include "tools/cli/code_option.h"
#include "tools/cli/notify_option.h"
#include "tools/cli/overrides.h"
#include "tools/cli/session.h"

namespace slipway::cli {

// What SubmitOptions change in a spec, but for its tags.
struct FlagOverrides {
  void AppendTo(const v1::ExperimentSpec& spec,
                google::protobuf::RepeatedPtrField<std::string>& overrides) const;

  // They are added to the spec's own `after`.
  std::vector<std::string> after_ids;
  google::protobuf::RepeatedPtrField<std::string> for_every_spec;
};

// The flags of the commands that make experiments.
struct SubmitOptions {
  void AddTo(Arguments& arguments);

  // `directory` is the value of -C.
  absl::Status CheckDirectory(const std::string& directory) const;

  // Looks up the experiments of --after, and uploads the directory of --code. A command calls it
  // once, however many specs it has.
  absl::StatusOr<FlagOverrides> Resolve(client::Client& client, Console& console) const;

  // Fills in the request of a clone or a resume, whose spec is `spec` with `edits` and these flags.
  template <typename Request>
  absl::Status Change(const v1::ExperimentSpec& spec, const std::vector<std::string>& edits,
                      client::Client& client, Console& console, Request& request) const {
    if (!tags.empty()) request.add_overrides(ListOverride("meta.tags", spec.meta().tags(), tags));
    request.mutable_overrides()->Add(edits.begin(), edits.end());
    request.set_request_id(request_id);
    request.set_validate_only(dry_run);
    ASSIGN_OR_RETURN(const FlagOverrides flags, Resolve(client, console));
    flags.AppendTo(spec, *request.mutable_overrides());
    return absl::OkStatus();
  }

  // A dry run makes nothing to follow.
  bool WillFollow(bool asked) const { return asked && !dry_run; }

  // Makes one experiment with `send`, and prints its id, or with `follows` shows it until it ends.
  absl::StatusOr<ExitCode> MakeOne(const std::function<absl::StatusOr<v1::Experiment>()>& send,
                                   absl::string_view what, bool follows, Session& session,
                                   client::Client& client) const;

  CodeOption code;
  NotifyOption notify;
  QueueOptions queue;
  std::vector<std::string> tags;
  std::vector<std::string> after;
  std::string request_id;
  bool dry_run = false;
};

// Prints the id of a new experiment or sweep, or the outcome of a dry run.
template <typename Made>
void PrintSubmitted(const Made& made, bool dry_run, Session& session) {
  const std::string name = Printable(made.spec().meta().name());
  session.Print(made, dry_run ? name + " would be accepted; nothing was submitted\n"
                              : Printable(made.id()) + "\n");
}

}  // namespace slipway::cli
