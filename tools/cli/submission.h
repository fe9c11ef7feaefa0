#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/code_option.h"
#include "tools/cli/notify_option.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"

namespace slipway::cli {

// The flags of the commands that make experiments.
struct SubmitOptions {
  void AddTo(Arguments& arguments);

  // `directory` is the value of -C.
  absl::Status CheckDirectory(const std::string& directory) const;

  CodeOption code;
  NotifyOption notify;
  QueueOptions queue;
  std::vector<std::string> tags;
  std::string request_id;
  bool dry_run = false;
};

// The arguments of `submit` and `run`.
struct FileSubmitOptions {
  void AddTo(Arguments& arguments);

  SpecFiles files;
  std::string directory;
  SubmitOptions submit;
};

// Loads spec files, and makes one request for each document. Several go as a batch, so that all are
// stored or none.
class Submission {
 public:
  static absl::StatusOr<Submission> Prepare(const FileSubmitOptions& options, Session& session,
                                            client::Client& client);

  // Submits them, and prints their warnings or violations.
  absl::StatusOr<std::vector<v1::Experiment>> Send() const;

 private:
  struct Item {
    std::string source;
    v1::CreateExperimentRequest request;
  };

  Submission(const SubmitOptions& options, Console& console, client::Client& client)
      : options_(options), console_(console), client_(client) {}

  absl::StatusOr<v1::Experiment> SendAlone(const Item& item, bool dry_run) const;
  absl::Status SendInBatches(std::vector<v1::Experiment>& experiments) const;

  const SubmitOptions& options_;
  Console& console_;
  client::Client& client_;
  std::vector<Item> items_;
};

// Has a job run in `chosen_directory`, else in `usual_directory`, with this process's environment,
// as far as the server may know them.
absl::Status SetLaunchContext(const std::string& usual_directory,
                              const std::string& chosen_directory,
                              const client::ServerChoice& server, v1::LaunchContext& context);

// Prints the id of a new experiment, or the outcome of a dry run.
void PrintSubmitted(const v1::Experiment& experiment, bool dry_run, Session& session);

// Submits every document, and prints each.
absl::Status SubmitAll(const FileSubmitOptions& options, Session& session);

}  // namespace slipway::cli
