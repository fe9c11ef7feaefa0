#include "services/submitter/provisioning/checkouts.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"

namespace slipway::submitter::provisioning {
namespace {

constexpr size_t kMaxAtOnce = 8;
constexpr char kCodePathName[] = "code";
// What the server needs to reach a repository at all.
constexpr const char* kInherited[] = {"PATH",     "GIT_SSL_CAINFO", "http_proxy", "https_proxy",
                                      "no_proxy", "HTTPS_PROXY",    "NO_PROXY"};

// Beside the draft, and so out of the script's reach.
std::string OutputPath(const std::string& draft) { return draft + ".output"; }

// In a process group of its own, so that git and ssh can be ended with it.
absl::StatusOr<pid_t> SpawnScript(std::vector<std::string> words, const std::string& script,
                                  std::vector<std::string> environment, const std::string& output) {
  const FileDescriptor file(open(output.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file.valid()) return FileError("create", output);
  words.insert(words.end(), {"/bin/sh", "-c", script});
  return SpawnDetached(
      {.arguments = std::move(words), .environment = std::move(environment), .output = file.get()});
}

// Until it is waited for, the script's id names no other process or group.
int EndGroup(pid_t script) {
  kill(-script, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(script, &status, 0));
  return status;
}

void RemoveOrWarn(const std::string& directory) {
  if (const absl::Status removed = RemoveDirectory(directory); !removed.ok()) {
    log::Warning("cannot remove a checkout", {{"error", removed}});
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<Checkouts>> Checkouts::Create(std::string root) {
  std::unique_ptr<Checkouts> checkouts(new Checkouts(std::move(root)));
  checkouts->loop_.Start();
  // Drafts that a crash left may hold a key.
  checkouts->loop_.Post([drafts = checkouts->root_ + "/.drafts"] { RemoveOrWarn(drafts); });
  return checkouts;
}

Checkouts::~Checkouts() {
  loop_.Stop();
  for (const auto& [key, task] : running_) {
    EndGroup(task.pid);
    RemoveOrWarn(task.draft);
  }
}

std::string Checkouts::CodePathOf(const std::string& experiment_id) const {
  return absl::StrCat(root_, "/", experiment_id, "/", kCodePathName);
}

std::string Checkouts::LinkOf(const std::string& experiment_id) const {
  return CodePathOf(experiment_id) + "/current";
}

std::string Checkouts::PathOf(const AttemptKey& key) const {
  return absl::StrCat(root_, "/", key.experiment_id, "/", key.attempt);
}

std::string Checkouts::CommitOf(const AttemptKey& key) const {
  const std::string line = ReadFile(PathOf(key) + "/commit").value_or("");
  return Abridge(absl::StripAsciiWhitespace(line), 64);
}

void Checkouts::Fetch(const AttemptKey& key, Fetcher fetcher, const std::optional<CodeHome>& home,
                      std::optional<Confinement> confinement, Done done) {
  if (home) fetcher = KeepIn(*home, std::move(fetcher));
  loop_.Post([this, key, fetcher = std::move(fetcher), directory = home ? home->directory : "",
              confinement = std::move(confinement), done = std::move(done)] {
    const bool is_linked =
        directory.empty() || access(LinkOf(key.experiment_id).c_str(), F_OK) == 0;
    if (is_linked && access(PathOf(key).c_str(), F_OK) == 0) return done(absl::OkStatus());
    waiting_.push_back({key, fetcher, directory, confinement, done});
    StartWaiting();
  });
}

void Checkouts::Cancel(const AttemptKey& key) {
  loop_.Post([this, key] {
    std::erase_if(waiting_, [&key](const Task& task) { return task.key == key; });
    if (running_.contains(key)) OnExit(key);
  });
}

void Checkouts::Remove(const AttemptKey& key) {
  loop_.Post([this, key] { RemoveOrWarn(PathOf(key)); });
}

absl::Status Checkouts::Purge(const std::string& experiment_id) {
  return loop_.Call([&] {
    const std::string code_path = CodePathOf(experiment_id);
    unlink(LinkOf(experiment_id).c_str());
    unlink((code_path + "/commit").c_str());
    rmdir(code_path.c_str());
    const std::string directory = absl::StrCat(root_, "/", experiment_id, "/");
    absl::Status status;
    for (const std::string& name : ListDirectory(directory)) {
      if (name != kCodePathName) status.Update(RemoveDirectory(directory + name));
    }
    rmdir(directory.c_str());
    return status;
  });
}

void Checkouts::StartWaiting() {
  while (!waiting_.empty() && running_.size() < kMaxAtOnce) {
    Task task = std::move(waiting_.front());
    waiting_.pop_front();
    if (const absl::Status spawned = Spawn(task); spawned.ok()) {
      const AttemptKey key = task.key;
      running_.emplace(key, std::move(task));
    } else {
      task.done(spawned);
    }
  }
}

absl::Status Checkouts::Spawn(Task& task) {
  task.draft = absl::StrCat(root_, "/.drafts/", RandomName(12));
  RETURN_IF_ERROR(MakeDirectories(task.draft));
  if (!task.home.empty()) RETURN_IF_ERROR(MakeDirectories(task.home));
  std::vector<std::string> environment = {absl::StrCat(kCodePathVariable, "=", task.draft)};
  for (const char* name : kInherited) {
    if (const char* value = std::getenv(name))
      environment.push_back(absl::StrCat(name, "=", value));
  }
  for (const FetchVariable& variable : task.fetcher.variables) {
    environment.push_back(absl::StrCat(variable.name, "=", variable.value));
  }
  std::vector<std::string> prefix;
  if (task.confinement) {
    std::vector<Access> own = task.confinement->own;
    own.push_back({task.draft, Access::Mode::kWrite});
    if (const char* authorities = std::getenv("GIT_SSL_CAINFO")) own.push_back({authorities});
    prefix = task.confinement->sandbox->Prefix(own);
  }
  ASSIGN_OR_RETURN(task.pid, SpawnScript(std::move(prefix), task.fetcher.script,
                                         std::move(environment), OutputPath(task.draft)));
  task.exit_notice = FileDescriptor(static_cast<int>(syscall(SYS_pidfd_open, task.pid, 0)));
  absl::Status watched =
      loop_.Watch(task.exit_notice.get(), [this, key = task.key] { OnExit(key); });
  if (!watched.ok()) EndGroup(task.pid);
  return watched;
}

void Checkouts::OnExit(const AttemptKey& key) {
  const Task task = std::move(running_.extract(key).mapped());
  loop_.Unwatch(task.exit_notice.get());
  const absl::Status status = Collect(task, EndGroup(task.pid));
  RemoveOrWarn(OutputPath(task.draft));
  RemoveOrWarn(task.draft);
  task.done(status);
  StartWaiting();
}

absl::Status Checkouts::Collect(const Task& task, int wait_status) const {
  if (wait_status != 0) {
    const std::string words = ReadFile(OutputPath(task.draft)).value_or("");
    return absl::UnavailableError(words.empty() ? "it was stopped" : words);
  }
  if (std::error_code error; std::filesystem::is_symlink(task.draft + "/commit", error)) {
    return absl::PermissionDeniedError("the job directory leads back into the checkout");
  }
  RETURN_IF_ERROR(RemoveDirectory(task.draft + "/current"));
  RETURN_IF_ERROR(MakeDirectories(CodePathOf(task.key.experiment_id)));
  if (!task.home.empty()) {
    // An update may have moved the job directory.
    const std::string link = LinkOf(task.key.experiment_id);
    unlink(link.c_str());
    if (symlink(task.home.c_str(), link.c_str()) != 0) return FileError("create", link);
    // The job may have left a link of that name.
    const std::string commit = CodePathOf(task.key.experiment_id) + "/commit";
    unlink(commit.c_str());
    std::error_code no_commit;
    std::filesystem::copy_file(task.draft + "/commit", commit, no_commit);
  }
  const std::string path = PathOf(task.key);
  if (std::rename(task.draft.c_str(), path.c_str()) != 0 && errno != ENOTEMPTY) {
    return FileError("create", path);
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter::provisioning
