#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace slipway::submitter {

inline constexpr char kSandboxProgram[] = "bwrap";

// A file or directory that a confined process can reach.
struct Access {
  enum class Mode { kRead, kWrite, kDevice };

  // On this machine. No job may be able to change what it leads to.
  std::string path;
  Mode mode = Mode::kRead;
  // Where the process finds it. Empty for the same path.
  std::string inner_path;
  // It is left out if it does not exist.
  bool is_optional = false;
};

// Confines a process that runs as the server's user, with bubblewrap. The process gets namespaces
// of its own, in which it sees no other process, and no files but the system's and those that it is
// given. It needs no privilege. Thread-safe.
class Sandbox {
 public:
  // `shared` is what the admin lets every job reach. The other two are left out even where they lie
  // in one of those, or among the system's files. The links in `secrets` are followed anew each
  // time, since a renewal may move them. `storages` are real paths and are never touched, as they
  // may hang.
  Sandbox(std::vector<Access> shared, std::vector<std::string> secrets,
          std::vector<std::string> storages)
      : shared_(std::move(shared)), secrets_(std::move(secrets)), storages_(std::move(storages)) {}

  // Why this machine cannot confine a process, if it cannot. Only a success is remembered.
  absl::Status Probe() const;

  // The words that go before a command. They must not be given an environment of the job's, which
  // would act on them before they confine.
  std::vector<std::string> Prefix(const std::vector<Access>& own) const;

  // Whether every confined process has `path`, going by its name alone.
  bool Shares(const std::string& path) const;

 private:
  std::vector<Access> Shared() const;

  const std::vector<Access> shared_;
  const std::vector<std::string> secrets_;
  const std::vector<std::string> storages_;
  mutable std::atomic<bool> works_ = false;
};

// How one job is confined.
struct Confinement {
  std::shared_ptr<const Sandbox> sandbox;
  std::vector<Access> own;
  // Narrower rights on paths below those, which a job can change. They are applied from within.
  std::vector<Access> narrowed;
};

// The words that apply `narrowed` to a command that is already confined. None if it is empty.
std::vector<std::string> NarrowingPrefix(std::vector<Access> narrowed);

// Whether `path` is `directory` or lies in it, going by their names alone.
bool IsWithin(const std::string& path, const std::string& directory);

}  // namespace slipway::submitter
