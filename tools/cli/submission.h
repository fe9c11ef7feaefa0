#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/cli/session.h"
#include "tools/cli/spec_files.h"
#include "tools/cli/submit_options.h"

namespace slipway::cli {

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

  // If so, it has one document, which goes by SendSweep.
  bool is_sweep() const { return is_sweep_; }
  absl::StatusOr<v1::Sweep> SendSweep() const;

 private:
  struct Item {
    std::string source;
    v1::CreateExperimentRequest request;
  };

  Submission(const SubmitOptions& options, Console& console, client::Client& client)
      : options_(options), console_(console), client_(client) {}

  absl::StatusOr<std::vector<v1::Experiment>> SendInBatches() const;

  const SubmitOptions& options_;
  Console& console_;
  client::Client& client_;
  std::vector<Item> items_;
  bool is_sweep_ = false;
};

// Submits every document, and prints each.
absl::Status SubmitAll(const FileSubmitOptions& options, Session& session);

}  // namespace slipway::cli
