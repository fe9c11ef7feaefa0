#include "services/submitter/supervisor/confined_run.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "services/submitter/supervisor/stack_hook.h"

namespace slipway::submitter {
namespace {

constexpr char kInnerSupervisor[] = "/run/slipway-supervisor";
constexpr char kInnerHookDirectory[] = "/run/slipway-python";

bool IsAccelerator(absl::string_view device) {
  return absl::StartsWith(device, "nvidia") || device == "dri" || device == "kfd" ||
         device == "infiniband";
}

// A job can take away its own right to empty a directory, as Go's module cache does.
absl::Status RemoveWhateverItsMode(const std::string& path) {
  namespace fs = std::filesystem;
  if (RemoveDirectory(path).ok()) return absl::OkStatus();
  std::error_code error;
  fs::permissions(path, fs::perms::owner_all, error);
  for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
       entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) {
      fs::permissions(entry->path(), fs::perms::owner_all, error);
    }
  }
  return RemoveDirectory(path);
}

}  // namespace

Scratch::Scratch(const std::string& directory, const AttemptKey& key)
    : tmp(absl::StrCat(directory, "/tmp/", key.experiment_id, ".", key.attempt)),
      shared_memory(absl::StrCat("/dev/shm/slipway-", key.experiment_id, ".", key.attempt)) {}

absl::Status Scratch::Make() const {
  RETURN_IF_ERROR(MakeDirectories(tmp));
  RETURN_IF_ERROR(MakeDirectories(shared_memory));
  // Any login of the machine could have made it first.
  struct stat about = {};
  if (lstat(shared_memory.c_str(), &about) == 0 && S_ISDIR(about.st_mode) &&
      about.st_uid == geteuid()) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(shared_memory + " belongs to someone else");
}

bool Scratch::Exists() const { return access(tmp.c_str(), F_OK) == 0; }

absl::Status Scratch::Remove() const {
  absl::Status status = RemoveWhateverItsMode(shared_memory);
  status.Update(RemoveWhateverItsMode(tmp));
  return status;
}

absl::Status ConfineReplica(const Job& job, const Role& role, const Scratch& scratch,
                            const std::string& supervisor_program,
                            const std::string& hook_directory, Instructions& instructions) {
  // As a mount of its own, the file cannot be replaced by a link for the supervisor to follow.
  const FileDescriptor notes(
      open(instructions.notes_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!notes.valid()) return FileError("create", instructions.notes_path);
  std::vector<Access> own = job.confinement->own;
  own.insert(own.end(), {{scratch.tmp, Access::Mode::kWrite, "/tmp"},
                         {scratch.shared_memory, Access::Mode::kWrite, "/dev/shm"},
                         {supervisor_program, Access::Mode::kRead, kInnerSupervisor},
                         {instructions.notes_path, Access::Mode::kWrite}});
  if (!hook_directory.empty()) {
    own.push_back({hook_directory, Access::Mode::kRead, kInnerHookDirectory});
    AddStackHook(kInnerHookDirectory, instructions);
  }
  for (const std::string& name :
       role.resources.extended() > 0 ? ListDirectory("/dev") : std::vector<std::string>()) {
    if (IsAccelerator(name)) own.push_back({"/dev/" + name, Access::Mode::kDevice});
  }
  std::vector<std::string>& words = instructions.sandbox_argv;
  words = job.confinement->sandbox->Prefix(own);
  for (std::string& word : NarrowingPrefix(job.confinement->narrowed))
    words.push_back(std::move(word));
  words.insert(words.end(), {kInnerSupervisor, kEnterArgument});
  // By these the backend knows what a supervisor that was killed has left.
  instructions.sandbox_environment = {"SLIPWAY_EXPERIMENT_ID=" + job.plan.experiment_id(),
                                      absl::StrCat("SLIPWAY_ATTEMPT=", job.plan.attempt())};
  // The server's own are out of its reach.
  for (const std::string name : {"HOME", "TMPDIR"}) {
    if (role.env_vars.contains(name)) continue;
    std::erase_if(instructions.environment,
                  [&name](const std::string& entry) { return entry.starts_with(name + "="); });
    instructions.environment.push_back(name + "=/tmp");
  }
  return absl::OkStatus();
}

}  // namespace slipway::submitter
