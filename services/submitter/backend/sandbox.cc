#include "services/submitter/backend/sandbox.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/spawn.h"

namespace slipway::submitter {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

constexpr const char* kSystemPaths[] = {"/bin", "/etc",  "/lib", "/lib32", "/lib64",
                                        "/opt", "/sbin", "/sys", "/usr"};

// By the server's PATH, since a job has its own.
std::string FindBubblewrap() {
  for (const absl::string_view directory :
       absl::StrSplit(absl::NullSafeStringView(std::getenv("PATH")), ':')) {
    std::string path = absl::StrCat(directory, "/", kSandboxProgram);
    if (absl::StartsWith(path, "/") && access(path.c_str(), X_OK) == 0) return path;
  }
  return absl::StrCat("/usr/bin/", kSandboxProgram);
}

void Append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

void Bind(const Access& access, Strings& words) {
  constexpr const char* kOptions[] = {"--ro-bind", "--bind", "--dev-bind"};
  Append(words,
         {absl::StrCat(kOptions[static_cast<int>(access.mode)], access.is_optional ? "-try" : ""),
          access.path, access.inner_path.empty() ? access.path : access.inner_path});
}

// A job has the rights of the server's user, but must have no more of /etc than anybody has.
void FindPrivateSettings(Strings& hidden) {
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry("/etc", fs::directory_options::skip_permission_denied, error),
       end;
       entry != end; entry.increment(error)) {
    if (entry->is_symlink(error)) continue;
    if ((entry->status(error).permissions() & fs::perms::others_read) != fs::perms::none) continue;
    entry.disable_recursion_pending();
    if (access(entry->path().c_str(), R_OK) == 0 || entry->is_directory(error)) {
      hidden.push_back(entry->path());
    }
  }
}

// Mount points must not be made where a replica that has started can put links. So what lies deep
// in one of the job's own directories, such as /tmp, gets a file system around it.
Strings FramesWithin(const std::string& directory, const std::vector<Access>& accesses) {
  Strings frames;
  for (const Access& access : accesses) {
    if (!access.inner_path.empty() || !IsWithin(access.path, directory)) continue;
    const fs::path rest = fs::path(access.path).lexically_relative(directory);
    const std::string top = fs::path(directory) / *rest.begin();
    if (rest.has_parent_path() && std::ranges::count(frames, top) == 0) frames.push_back(top);
  }
  return frames;
}

// A directory that holds something hidden is put together from its other entries. A mount on top
// would not do: it falls away when the file is replaced, as a key is when it is renewed.
void BindWithout(const Access& access, const Strings& hidden, Strings& words, Strings& frames) {
  const auto lies_here = [&](const std::string& one) { return IsWithin(one, access.path); };
  if (std::ranges::count(hidden, access.path) > 0) return;
  if (std::ranges::none_of(hidden, lies_here)) {
    // It may be gone by then.
    return Bind({.path = access.path, .mode = access.mode, .is_optional = true}, words);
  }
  Append(words, {"--tmpfs", frames.emplace_back(access.path)});
  for (const std::string& name : ListDirectory(access.path)) {
    const std::string path = fs::path(access.path) / name;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(path, no_link);
    no_link ? BindWithout({path, access.mode}, hidden, words, frames)
            : Append(words, {"--symlink", target, path});
  }
}

}  // namespace

bool IsWithin(const std::string& path, const std::string& directory) {
  const fs::path rest = fs::path(path).lexically_normal().lexically_relative(directory);
  return !rest.empty() && *rest.begin() != "..";
}

std::vector<Access> Sandbox::Shared() const {
  std::vector<Access> all;
  for (const char* path : kSystemPaths) all.push_back({path});
  all.insert(all.end(), shared_.begin(), shared_.end());
  std::ranges::stable_sort(all, {}, &Access::path);  // Each after the directories above it.
  return all;
}

bool Sandbox::Shares(const std::string& path) const {
  const auto holds = [&path](const std::string& directory) { return IsWithin(path, directory); };
  return std::ranges::any_of(Shared(), holds, &Access::path) &&
         std::ranges::none_of(secrets_, holds) && std::ranges::none_of(storages_, holds);
}

Strings Sandbox::Prefix(const std::vector<Access>& own) const {
  Strings words = {
      FindBubblewrap(), "--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL",
      "--proc",         "/proc",          "--dev",         "/dev",          "--chdir",    "/"};
  // Only a user other than root can be mapped again, by NarrowingPrefix.
  if (geteuid() == 0) Append(words, {"--uid", "65534", "--gid", "65534"});
  // These, such as /tmp, come first, since the others may lie in them.
  std::vector<Access> all = Shared();
  all.insert(all.end(), own.begin(), own.end());
  // The file systems that only hold mount points.
  Strings frames = {"/"};
  for (const Access& access : own) {
    if (access.inner_path.empty()) continue;
    Bind(access, words);
    for (std::string& frame : FramesWithin(access.inner_path, all)) {
      Append(words, {"--tmpfs", frames.emplace_back(std::move(frame))});
    }
  }
  Strings hidden = storages_;
  std::error_code error;
  for (const std::string& path : secrets_) {
    hidden.push_back(fs::absolute(path, error).lexically_normal());
    hidden.push_back(fs::weakly_canonical(path, error));
  }
  FindPrivateSettings(hidden);
  for (const Access& access : Shared()) {
    // The system's paths may be links, as /bin is to /usr/bin.
    const std::string real = fs::canonical(access.path, error);
    if (error) continue;
    if (real != access.path) Append(words, {"--symlink", real, access.path});
    if (real == access.path || !Shares(real))
      BindWithout({real, access.mode}, hidden, words, frames);
  }
  // It is often a link into /run.
  if (const std::string resolver = fs::canonical("/etc/resolv.conf", error);
      !error && !Shares(resolver)) {
    Bind({resolver}, words);
  }
  for (const Access& access : own) {
    if (access.inner_path.empty()) Bind(access, words);
  }
  // What a job wrote to one would be in memory, and be lost with no word.
  for (const std::string& frame : frames) {
    const auto covers = [&frame](const Access& access) {
      return access.path == frame && access.mode != Access::Mode::kRead;
    };
    if (std::ranges::none_of(all, covers)) Append(words, {"--remount-ro", frame});
  }
  words.emplace_back("--");
  return words;
}

absl::Status Sandbox::Probe() const {
  if (works_) return absl::OkStatus();
  Strings words = Prefix({});
  words.emplace_back("/bin/true");
  const FileDescriptor output(memfd_create("probe", MFD_CLOEXEC));
  const absl::StatusOr<pid_t> pid = SpawnDetached({.arguments = words, .output = output.get()});
  if (absl::IsNotFound(pid.status())) {
    return absl::FailedPreconditionError("bubblewrap is not installed");
  }
  if (!pid.ok()) return pid.status();
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(*pid, &status, 0));
  if (status != 0) {
    const std::string said = ReadFile(absl::StrCat("/proc/self/fd/", output.get())).value_or("");
    return absl::FailedPreconditionError(absl::StripAsciiWhitespace(said));
  }
  works_ = true;
  return absl::OkStatus();
}

Strings NarrowingPrefix(std::vector<Access> narrowed) {
  if (narrowed.empty()) return {};
  Strings words = {FindBubblewrap(), "--unshare-user", "--dev-bind", "/", "/"};
  std::ranges::stable_sort(narrowed, {}, &Access::path);
  for (const Access& access : narrowed) Bind(access, words);
  words.emplace_back("--");
  return words;
}

}  // namespace slipway::submitter
