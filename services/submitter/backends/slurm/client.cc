#include "services/submitter/backends/slurm/client.h"

#include <fnmatch.h>
#include <poll.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/spawn.h"
#include "common/base/status_macros.h"
#include "services/submitter/backends/slurm/script.h"
#include "services/submitter/backends/slurm/task/environment.h"

namespace slipway::submitter::slurm {
namespace {

// sbatch itself tries for two minutes when the controller's queue is full.
constexpr absl::Duration kCommandPatience = absl::Seconds(150);

// Globs. The rest may be secret, or act as options, as SBATCH_* and SQUEUE_* do.
constexpr const char* kPassedVariables[] = {
    "APPTAINER_*",     "ENROOT_*", "HOME",       "HTTPS_PROXY", "HTTP_PROXY", "KRB5CCNAME",
    "LD_LIBRARY_PATH", "LOGNAME",  "NO_PROXY",   "PATH",        "SLURM_CONF", "SLURM_CONF_SERVER",
    "SLURM_JWT",       "USER",     "http_proxy", "https_proxy", "no_proxy"};

}  // namespace

Client::Client(prometheus::Registry& metrics) {
  auto& calls = prometheus::BuildCounter()
                    .Name("slipway_slurm_commands_total")
                    .Help("Runs of Slurm's commands by the submitter")
                    .Register(metrics);
  for (const char* program : {"sacct", "sbatch", "scancel", "sinfo", "squeue", "srun"}) {
    calls_[program] = &calls.Add({{"command", program}});
  }
}

std::vector<std::string> Client::Environment() {
  std::vector<std::string> entries = OwnEnvironment();
  std::erase_if(entries, [](const std::string& entry) {
    const std::string name = entry.substr(0, entry.find('='));
    return std::ranges::none_of(kPassedVariables, [&name](const char* pattern) {
      return fnmatch(pattern, name.c_str(), 0) == 0;
    });
  });
  entries.emplace_back("SLURM_TIME_FORMAT=%s");
  return entries;
}

void Client::Count(const std::string& program) const {
  if (const auto found = calls_.find(program); found != calls_.end()) found->second->Increment();
}

absl::StatusOr<std::string> Client::Run(const std::vector<std::string>& arguments,
                                        absl::string_view input) {
  if (closed_) return absl::UnavailableError("the submitter is shutting down");
  const std::string& program = arguments.front();
  const FileDescriptor source(memfd_create("input", MFD_CLOEXEC));
  const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
  if (!output.valid() || !WriteAll(source.get(), input).ok()) {
    return absl::UnavailableError(FileError("run", program).message());
  }
  lseek(source.get(), 0, SEEK_SET);
  const absl::StatusOr<pid_t> pid = SpawnDetached({.arguments = arguments,
                                                   .environment = Environment(),
                                                   .input = source.get(),
                                                   .output = output.get()});
  if (!pid.ok()) return absl::UnavailableError(pid.status().message());
  Count(program);

  // On a kernel that lacks these, as many clusters have, poll only pauses.
  const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, *pid, 0)));
  const absl::Duration limit = Clock::System().Monotonic() + kCommandPatience;
  int status = 0;
  while (waitpid(*pid, &status, WNOHANG) == 0) {
    if (closed_ || Clock::System().Monotonic() > limit) {
      kill(-*pid, SIGKILL);
      TEMP_FAILURE_RETRY(waitpid(*pid, nullptr, 0));
      return absl::UnavailableError(program + " did not answer");
    }
    pollfd exited{.fd = process.get(), .events = POLLIN};
    poll(&exited, 1, process.valid() ? 100 : 5);
  }
  absl::StatusOr<std::string> text = ReadFile(absl::StrCat("/proc/self/fd/", output.get()));
  if (!text.ok()) return absl::UnavailableError(text.status().message());
  if (status == 0) return text;
  const std::string said = text->empty() ? program + " failed with no word" : LastLines(*text);
  return WIFSIGNALED(status) || IsTransientError(*text) ? absl::UnavailableError(said)
                                                        : absl::InvalidArgumentError(said);
}

bool Client::HasPyxis() {
  return absl::StrContains(Run({"srun", "--help"}).value_or(""), "--container-image");
}

// A job that asks for more than its partition's limit would be accepted, and never start.
absl::StatusOr<std::optional<int64_t>> Client::TimeLimit(const Job& job, const Site& site) {
  constexpr absl::Duration kFreshFor = absl::Minutes(5);
  absl::Duration limit = absl::InfiniteDuration();
  if (!TimeLimitMinutes(job, site, limit, absl::Now())) return std::nullopt;
  const MutexLock lock(mutex_);
  if (absl::Now() > partitions_expiry_) {
    const absl::StatusOr<std::string> text =
        Run({"sinfo", "--all", "--noheader", absl::StrCat("--format=", kPartitionFormat)});
    // A site may keep sinfo from its users.
    if (absl::IsUnavailable(text.status())) return text.status();
    partitions_ = ParsePartitions(text.value_or(""));
    partitions_expiry_ = absl::Now() + kFreshFor;
  }
  const v1::SlurmOptions placement = PlacementOf(job, site.options);
  for (const absl::string_view name : absl::StrSplit(placement.partition(), ',')) {
    if (const auto found = partitions_.find(std::string(name)); found != partitions_.end()) {
      limit = std::min(limit, found->second);
    }
  }
  return TimeLimitMinutes(job, site, limit, absl::Now());
}

absl::StatusOr<std::string> Client::Submit(const Job& job, const Site& site) {
  ScriptTerms terms{
      .excluded_nodes = {job.plan.avoided_nodes().begin(), job.plan.avoided_nodes().end()}};
  ASSIGN_OR_RETURN(terms.minutes, TimeLimit(job, site));
  // A node that keeps failing is avoided only if the job can do without it.
  if (!terms.excluded_nodes.empty() &&
      !Run({"sbatch", "--test-only"}, BatchScript(job, site, terms)).ok()) {
    terms.excluded_nodes.clear();
  }
  ASSIGN_OR_RETURN(const std::string text,
                   Run({"sbatch", "--parsable"}, BatchScript(job, site, terms)));
  std::string id = ParseJobId(text);
  if (id.empty()) return absl::UnavailableError("sbatch gave no job id: " + LastLines(text));
  return id;
}

absl::Status Client::DryRun(const Job& job, const Site& site) {
  ScriptTerms terms;
  ASSIGN_OR_RETURN(terms.minutes, TimeLimit(job, site));
  return Run({"sbatch", "--test-only"}, BatchScript(job, site, terms)).status();
}

absl::StatusOr<Listing> Client::List(const Site& site, const std::set<std::string>& expected) {
  ASSIGN_OR_RETURN(const std::string text,
                   Run({"squeue", "--me", "--all", "--states=all", "--noheader",
                        absl::StrCat("--Format=", kQueueFormat)}));
  Listing listing{.jobs = ParseQueue(text, site.JobNameSuffix())};
  std::vector<std::string> missing;
  for (const std::string& id : expected) {
    if (!listing.jobs.contains(id)) missing.push_back(id);
  }
  if (missing.empty() || !has_accounting_) return listing;
  const absl::StatusOr<std::string> accounts =
      Run({"sacct", "--noheader", "--parsable2", "--allocations",
           absl::StrCat("--format=", kAccountingFormat), "--jobs=" + absl::StrJoin(missing, ",")});
  if (absl::StrContains(accounts.status().message(), "disabled")) has_accounting_ = false;
  listing.accounted = ParseAccounting(accounts.value_or(""), site.JobNameSuffix());
  return listing;
}

absl::Status Client::Cancel(const std::set<std::string>& job_ids) {
  std::vector<std::string> arguments = {"scancel", "--quiet"};
  arguments.insert(arguments.end(), job_ids.begin(), job_ids.end());
  return Run(arguments).status();
}

}  // namespace slipway::submitter::slurm
