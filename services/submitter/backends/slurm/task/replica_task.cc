#include "services/submitter/backends/slurm/task/replica_task.h"

#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/base/files.h"
#include "common/base/host_claim.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/slurm/task/order.h"
#include "services/submitter/backends/slurm/task/relay.h"
#include "services/submitter/backends/slurm/task/rendezvous.h"
#include "services/submitter/supervisor/confined_run.h"
#include "services/submitter/supervisor/kernel_files.h"
#include "services/submitter/supervisor/stack_hook.h"

namespace slipway::submitter::slurm {
namespace {

// Whoever reaches the socket of MUNGE, or of Slurm's own sackd, can submit jobs as the server's
// account. They are usually in /run, which no sandbox has, but a site may keep them in /opt.
std::shared_ptr<const Sandbox> WithoutCredentialSockets(const Sandbox& sandbox) {
  std::vector<std::string> secrets = sandbox.secrets();
  for (const absl::string_view line : absl::StrSplit(ReadKernelFile("/proc/net/unix"), '\n')) {
    const size_t start = line.find(" /");
    if (start == absl::string_view::npos) continue;
    if (absl::StrContains(line, "munge") || absl::StrContains(line, "sack.socket")) {
      secrets.emplace_back(line.substr(start + 1));
    }
  }
  return std::make_shared<const Sandbox>(sandbox.shared(), std::move(secrets), sandbox.storages());
}

// Why this node cannot run the replica. Empty if it can.
std::string FindRefusal(const TaskOrder& order) {
  const std::string& directory = order.instructions.working_directory;
  if (access(directory.c_str(), X_OK) != 0) {
    return absl::StrCat(FileError("enter", directory).message(), " on ", HostName(),
                        "; a job's directory must be on a file system that the nodes share");
  }
  const absl::Status works =
      order.confinement ? order.confinement->sandbox->Probe() : absl::OkStatus();
  if (works.ok()) return "";
  return absl::StrCat("this target must confine users' jobs, and cannot on ", HostName(), ": ",
                      works.message());
}

// On the node's own disk, and for one replica: no task knows when the others there have ended.
absl::StatusOr<Scratch> MakeNodeScratch() {
  const char* chosen = std::getenv("TMPDIR");
  Scratch scratch{absl::StrCat(chosen == nullptr ? "/tmp" : chosen, "/slipway-XXXXXX"),
                  "/dev/shm/slipway-XXXXXX"};
  if (mkdtemp(scratch.tmp.data()) == nullptr) return FileError("make", scratch.tmp);
  if (mkdtemp(scratch.shared_memory.data()) != nullptr) return scratch;
  absl::Status error = FileError("make", scratch.shared_memory);
  rmdir(scratch.tmp.c_str());
  return error;
}

absl::Status RunReplica(const RunDirectory& run, const Manifest& manifest, int rank) {
  Interruptions interruptions(run, manifest.ranks.size());
  const auto end_unstarted = [&](const std::string& why) {
    return AppendToFile(run.JournalPath(rank), why + Journal::EncodeDone());
  };
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(run.OrderPath(rank)));
  ASSIGN_OR_RETURN(TaskOrder order, TaskOrder::Decode(bytes));
  if (order.confinement) {
    order.confinement->sandbox = WithoutCredentialSockets(*order.confinement->sandbox);
  }
  if (const std::string refusal = FindRefusal(order); !refusal.empty()) {
    return end_unstarted(TaskJournal::EncodeRefusal(refusal));
  }
  ASSIGN_OR_RETURN(const std::vector<Endpoint> endpoints,
                   MeetPeers(run, rank, manifest.ranks.size(), interruptions));
  if (endpoints.empty())
    return end_unstarted(TaskJournal::EncodeInterruption(interruptions.Look()));

  Instructions instructions = order.instructions;
  instructions.environment = EnvironmentOnNode(order, endpoints, OwnEnvironment());
  if (instructions.meeting.port != 0) instructions.meeting.port = std::stoi(endpoints[rank].port);
  const std::string supervisor = absl::StrCat(manifest.programs, "/", kSupervisorProgram);
  std::optional<Scratch> scratch;
  const absl::Cleanup remove_scratch = [&scratch] {
    if (scratch) scratch->Remove().IgnoreError();
  };
  if (order.confinement) {
    ASSIGN_OR_RETURN(scratch, MakeNodeScratch());
    RETURN_IF_ERROR(ConfineReplica(*order.confinement, manifest.key, order.has_gpus, *scratch,
                                   supervisor, order.hook_directory, instructions));
  } else {
    AddStackHook(order.hook_directory, instructions);
  }
  RETURN_IF_ERROR(PutFile(run.InstructionsPath(rank), instructions.Encode()));
  return RelaySupervisor({supervisor, run.path(), absl::StrCat("rank-", rank)}, instructions, run,
                         rank, interruptions);
}

}  // namespace

absl::Status RunReplicaTask(const RunDirectory& run) {
  ASSIGN_OR_RETURN(const Manifest manifest, run.ReadManifest());
  size_t task = 0;
  if (!absl::SimpleAtoi(absl::NullSafeStringView(std::getenv("SLURM_PROCID")), &task) ||
      task >= manifest.ranks.size()) {
    return absl::FailedPreconditionError("SLURM_PROCID names no task of this attempt");
  }
  const int rank = manifest.ranks[task];
  absl::Status status = RunReplica(run, manifest, rank);
  if (!status.ok()) AppendToFile(run.JournalPath(rank), Journal::EncodeError(status)).IgnoreError();
  return status;
}

}  // namespace slipway::submitter::slurm
