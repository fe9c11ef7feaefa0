#include "services/submitter/backends/slurm/orders.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/directory.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/backend/command/shell_call.h"
#include "services/submitter/backends/slurm/client.h"
#include "services/submitter/backends/slurm/task/environment.h"
#include "services/submitter/backends/slurm/task/order.h"
#include "services/submitter/logs/log_store.h"
#include "services/submitter/supervisor/wiring.h"

namespace slipway::submitter::slurm {
namespace {

// Only within an image is it known whether there is bash, and what PYTHONPATH holds.
constexpr char kChooseShell[] =
    R"(command -v bash >/dev/null && exec bash --norc "$@"; exec /bin/sh "$@")";
constexpr char kAddHook[] = R"(export PYTHONPATH="$0${PYTHONPATH:+:$PYTHONPATH}"; exec "$@")";

void Extend(std::vector<std::string>& words, const std::vector<std::string>& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::vector<std::string> ImagesToPull(const Job& job, const Site& site) {
  std::set<std::string> images;
  for (const Role& role : job.group.roles) {
    if (site.runtime == ContainerRuntime::kApptainer && !role.image.empty()) {
      images.insert(role.image);
    }
  }
  return {images.begin(), images.end()};
}

// As both runtimes take them. `own` are Slipway's paths that the container must have too.
std::string MountList(const Job& job, const std::vector<std::string>& own) {
  const std::vector<Access> mounts = MountsOf(job);
  std::vector<std::string> entries;
  entries.reserve(own.size() + mounts.size());
  for (const std::string& path : own) entries.push_back(absl::StrCat(path, ":", path));
  for (const Access& mount : mounts) {
    if (mount.is_optional && access(mount.path.c_str(), F_OK) != 0) continue;
    entries.push_back(
        absl::StrCat(mount.path, ":", mount.path, mount.mode == Access::Mode::kRead ? ":ro" : ""));
  }
  return absl::StrJoin(entries, ",");
}

// pyxis parts the registry from the rest with "#".
std::string ForPyxis(std::string image) {
  const size_t slash = image.find('/');
  if (slash != std::string::npos &&
      (image.find_first_of(".:") < slash || absl::StartsWith(image, "localhost/"))) {
    image[slash] = '#';
  }
  return image;
}

std::vector<std::string> CommandOf(const Job& job, const Role& role, const Site& site,
                                   const std::string& notes_path) {
  if (site.ImageOf(role).empty()) return CommandLineFor(job, role, site.shell, notes_path);
  std::vector<std::string> words;
  if (site.runtime == ContainerRuntime::kApptainer) {
    words = ApptainerCommand(job, role, site, role.runs_entrypoint());
    if (role.runs_entrypoint()) {
      Extend(words, role.entrypoint_args);
      return words;
    }
    Extend(words, {"/bin/sh", "-c", kAddHook, site.hook_directory});
  }
  const std::vector<std::string> for_shell = ShellArguments(job.group, role, notes_path);
  if (!for_shell.empty()) Extend(words, {"/bin/sh", "-c", kChooseShell, "sh"});
  Extend(words, for_shell.empty() ? role.command : for_shell);
  return words;
}

absl::Status WriteTaskOrders(const Job& job, const Site& site, const LogStore& logs,
                             const RunDirectory& run) {
  TaskOrder common{.placeholder_mark = RandomName(16), .confinement = job.confinement};
  for (const std::string& entry : Client::Environment()) {
    common.server_variables.push_back(entry.substr(0, entry.find('=')));
  }
  const v1::LaunchContext& context = job.plan.launch_context();
  const Variables inherited = InheritedVariables(context);
  const auto address_of = [&common](int rank) {
    return Address{common.HostPlaceholder(rank), common.PortPlaceholder(rank)};
  };
  for (int rank = 0;
       WiredReplica & replica : WireReplicas(job, site.settings, inherited, address_of)) {
    const Role& role = *replica.role;
    const bool has_image = !site.ImageOf(role).empty();
    TaskOrder order = common;
    order.has_gpus = role.resources.gpus() > 0;
    order.is_contained = has_image && site.runtime == ContainerRuntime::kPyxis;
    order.uses_apptainer = has_image && site.runtime == ContainerRuntime::kApptainer;
    if (!order.uses_apptainer) order.hook_directory = site.hook_directory;
    // The caller's PATH and its like would mean nothing in an image.
    if (!has_image) order.inherited = ToEntries(inherited);
    replica.variables["PWD"] = job.working_directory();
    order.instructions = {.argv = CommandOf(job, role, site, run.NotesPath(rank)),
                          .environment = ToEntries(replica.variables),
                          .working_directory = job.working_directory(),
                          .log_directory = logs.Directory(job.key(), {role.name, replica.index}),
                          .max_log_bytes = logs.max_bytes(),
                          .stop_grace = site.settings.stop_grace,
                          .memory_limit = replica.memory_limit,
                          // The caller's CPUs, niceness and limits are those of a login node.
                          .process = {.umask = InheritedSettings(context).umask},
                          .notes_path = run.NotesPath(rank),
                          .meeting = MeetingAt(job.group, replica, /*port=*/1)};
    RETURN_IF_ERROR(MakeDirectories(order.instructions.log_directory));
    RETURN_IF_ERROR(PutFile(run.OrderPath(rank++), order.Encode()));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> ApptainerCommand(const Job& job, const Role& role, const Site& site,
                                          bool entrypoint) {
  const RunDirectory run(site.RunPath(job.key()));
  const std::vector<std::string> images = ImagesToPull(job, site);
  std::vector<std::string> words = {"apptainer",
                                    "--silent",
                                    entrypoint ? "run" : "exec",
                                    "--cleanenv",
                                    "--no-eval",
                                    "--pwd=" + job.working_directory(),
                                    "--bind=" + MountList(job, {run.path(), site.hook_directory})};
  if (role.resources.gpus() > 0) words.emplace_back("--nv");
  words.push_back(run.ImagePath(std::ranges::find(images, role.image) - images.begin()));
  return words;
}

absl::StatusOr<Manifest> WriteOrders(const Job& job, const Site& site, const LogStore& logs) {
  const RunDirectory run(site.RunPath(job.key()));
  RETURN_IF_ERROR(MakeDirectories(job.own_directory));
  RETURN_IF_ERROR(MakeDirectories(run.path()));
  RETURN_IF_ERROR(WriteTaskOrders(job, site, logs, run));
  Manifest manifest{.key = job.key(),
                    .installation_id = job.plan.installation_id(),
                    .images = ImagesToPull(job, site),
                    .programs = site.programs};
  for (int number = 0; const Component& component : ComponentsOf(job, site)) {
    manifest.ranks.insert(manifest.ranks.end(), component.ranks.begin(), component.ranks.end());
    manifest.components.resize(manifest.ranks.size(), number);
    if (!component.image.empty()) {
      RETURN_IF_ERROR(PutFile(run.PathOf(ImageNameFile(number)), ForPyxis(component.image)));
      const std::string mounts = MountList(
          job, {run.path(), site.programs, site.hook_directory, logs.AttemptDirectory(job.key())});
      RETURN_IF_ERROR(PutFile(run.PathOf(kMountsFile), mounts));
    }
    ++number;
  }
  RETURN_IF_ERROR(run.Complete(manifest));
  return manifest;
}

absl::Status RemoveRun(const std::string& path) {
  const std::string manifest = RunDirectory(path).ManifestPath();
  if (unlink(manifest.c_str()) != 0 && errno != ENOENT) return FileError("remove", manifest);
  return RemoveDirectory(path);
}

}  // namespace slipway::submitter::slurm
