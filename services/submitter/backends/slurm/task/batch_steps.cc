#include "services/submitter/backends/slurm/task/batch_steps.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/slurm/task/environment.h"

namespace slipway::submitter::slurm {
namespace {

absl::Status Pull(const std::string& image, const std::string& path) {
  const FileDescriptor output(memfd_create("pull", MFD_CLOEXEC));
  ASSIGN_OR_RETURN(
      const pid_t pid,
      SpawnDetached({.arguments = {"apptainer", "--silent", "pull", path, "docker://" + image},
                     .environment = OwnEnvironment(),
                     .output = output.get()}));
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  // A signal is Slurm's doing, and the job's state will say why.
  if (WIFSIGNALED(status)) return absl::AbortedError("the pull was interrupted");
  if (status == 0) return absl::OkStatus();
  return absl::UnavailableError(absl::StripAsciiWhitespace(
      ReadFile(absl::StrCat("/proc/self/fd/", output.get())).value_or("")));
}

}  // namespace

absl::Status BeginBatch(const RunDirectory& run) {
  Claim own{.job_id = std::string(absl::NullSafeStringView(std::getenv("SLURM_JOB_ID")))};
  if (own.job_id.empty()) return absl::FailedPreconditionError("this is not a job of Slurm's");
  if (!absl::SimpleAtoi(absl::NullSafeStringView(std::getenv("SLURM_RESTART_COUNT")),
                        &own.restarts)) {
    own.restarts = 0;
  }
  ASSIGN_OR_RETURN(const Manifest manifest, run.ReadManifest());
  ASSIGN_OR_RETURN(const Claim holder, run.TryClaim(own));
  if (holder != own) {
    return absl::AlreadyExistsError(holder.job_id.empty()
                                        ? "the attempt was withdrawn"
                                        : "the attempt was begun by job " + holder.job_id);
  }
  for (size_t number = 0; number < manifest.images.size(); ++number) {
    const std::string& image = manifest.images[number];
    RETURN_IF_ERROR(AppendToFile(run.BatchPath(), BatchJournal::EncodePulling(image)));
    absl::Status pulled = Pull(image, run.ImagePath(number));
    if (pulled.ok()) continue;
    if (absl::IsAborted(pulled)) return pulled;
    RETURN_IF_ERROR(AppendToFile(run.BatchPath(), BatchJournal::EncodePullError(pulled.message()) +
                                                      BatchJournal::EncodeFinished()));
    return pulled;
  }
  if (manifest.images.empty()) return absl::OkStatus();
  return AppendToFile(run.BatchPath(), BatchJournal::EncodePulling(""));
}

absl::Status AllowAnotherSrun(const RunDirectory& run) {
  constexpr size_t kLastWordsBytes = 250;
  const std::string output = run.ReadOutput();
  const std::string last_words = absl::AsciiStrToLower(
      output.substr(output.size() - std::min(output.size(), kLastWordsBytes)));
  // If the job is really over, Slurm kills this script.
  bool may_pass = false;
  for (const char* words :
       {"communication", "connection", "in standby", "timed out", "unable to confirm allocation",
        "unable to contact", "unexpected message", "zero bytes"}) {
    may_pass |= absl::StrContains(last_words, words);
  }
  if (!may_pass) return absl::AbortedError("");
  // Also lets the journal of a task that has started after all be seen.
  absl::SleepFor(absl::Seconds(5));
  ASSIGN_OR_RETURN(const Manifest manifest, run.ReadManifest());
  for (const int rank : manifest.ranks) {
    ASSIGN_OR_RETURN(const std::string journal, ReadFile(run.JournalPath(rank)));
    if (!journal.empty()) return absl::AbortedError("");
  }
  return run.IsStopOrdered() ? absl::AbortedError("") : absl::OkStatus();
}

absl::Status FinishBatch(const RunDirectory& run) {
  ASSIGN_OR_RETURN(const Manifest manifest, run.ReadManifest());
  absl::Status outcome;
  for (const int rank : manifest.ranks) {
    const TaskJournal task = run.ReadTask(rank).value_or(TaskJournal());
    const std::optional<Exit>& exit = task.supervised.exit;
    if (task.interruption == Interruption::kStopOrder ||
        (task.interruption == Interruption::kNone && exit && exit->code == 0)) {
      continue;
    }
    outcome.Update(absl::AbortedError(absl::StrCat("rank ", rank, " did not succeed")));
  }
  // Last, as the directory may be removed at once.
  RETURN_IF_ERROR(AppendToFile(run.BatchPath(), BatchJournal::EncodeFinished()));
  return outcome;
}

}  // namespace slipway::submitter::slurm
