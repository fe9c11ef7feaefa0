#include "services/submitter/backends/slurm/request.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/base/proto_time.h"
#include "common/base/stable_hash.h"
#include "common/spec/quantity.h"
#include "services/submitter/supervisor/wiring.h"

namespace slipway::submitter::slurm {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
// Slurm counts srun and the supervisor as the job's, and the request is for the command alone.
constexpr int64_t kSupervisionBytes = 16 * kMebibyte;

int64_t DivideUp(int64_t amount, int64_t by) { return (amount + by - 1) / by; }

int64_t WholeCpus(const Role& role) {
  return std::max<int64_t>(1, DivideUp(role.resources.cpu_millis(), 1000));
}

auto ShapeOf(const Component& one) {
  return std::tie(one.cpus, one.mebibytes_per_cpu, one.gpus, one.image);
}

}  // namespace

std::string Site::RunPath(const AttemptKey& key) const {
  return absl::StrCat(RunsPath(), "/", key.experiment_id, ".", key.attempt);
}

std::string Site::JobName(const AttemptKey& key) const {
  return absl::StrCat(key.experiment_id, ".", key.attempt, JobNameSuffix());
}

std::string Site::JobNameSuffix() const {
  return absl::StrCat(".slipway-", absl::Hex(StableHash(directory), absl::kZeroPad8));
}

std::string Site::ImageOf(const Role& role) const {
  return runtime == ContainerRuntime::kNone ? "" : role.image;
}

absl::Duration Site::WarningLead() const { return settings.stop_grace + absl::Seconds(5); }

std::vector<Component> ComponentsOf(const Job& job, const Site& site) {
  std::vector<Component> components;
  for (int rank = 0; const Role& role : job.group.roles) {
    Component wanted{.cpus = WholeCpus(role), .gpus = role.resources.gpus()};
    if (const int64_t limit = MemoryLimitOf(role, site.settings); limit > 0) {
      wanted.mebibytes_per_cpu = DivideUp(limit + kSupervisionBytes, wanted.cpus * kMebibyte);
    }
    if (site.runtime == ContainerRuntime::kPyxis) wanted.image = role.image;
    auto same = std::ranges::find(components, ShapeOf(wanted), ShapeOf);
    if (same == components.end()) same = components.insert(same, wanted);
    for (int index = 0; index < role.replicas; ++index) same->ranks.push_back(rank++);
  }
  // A component that names no memory would get that of the one before it.
  std::ranges::stable_partition(components,
                                [](const Component& one) { return one.mebibytes_per_cpu == 0; });
  return components;
}

v1::SlurmOptions PlacementOf(const Job& job, const Options& options) {
  v1::SlurmOptions placement;
  placement.set_partition(options.partition.fallback);
  placement.set_account(options.account.fallback);
  placement.set_qos(options.qos.fallback);
  placement.set_constraint(options.constraint.fallback);
  placement.MergeFrom(job.plan.spec().slurm());
  return placement;
}

std::vector<Access> MountsOf(const Job& job) {
  std::vector<Access> mounts = job.directories;
  if (std::ranges::count(mounts, job.working_directory(), &Access::path) == 0) {
    mounts.push_back({job.working_directory(), Access::Mode::kWrite});
  }
  std::ranges::stable_sort(mounts, {}, &Access::path);  // Each after the directories above it.
  return mounts;
}

bool HasDeadline(const Job& job) {
  return job.plan.spec().run_policy().active_deadline_seconds() > 0;
}

std::optional<int64_t> TimeLimitMinutes(const Job& job, const Site& site,
                                        absl::Duration partition_limit, absl::Time now) {
  // Slurm may warn up to a minute early, and the deadline counts only once all replicas run.
  constexpr absl::Duration kSlack = absl::Minutes(3);
  const bool is_capped = site.options.max_time > absl::ZeroDuration();
  if (!is_capped && !HasDeadline(job)) return std::nullopt;
  absl::Duration limit = partition_limit;
  if (is_capped) limit = std::min(limit, site.options.max_time);
  if (HasDeadline(job)) {
    const absl::Duration left =
        job.plan.has_deadline()
            ? std::max(FromProto(job.plan.deadline()) - now, absl::ZeroDuration())
            : absl::Seconds(job.plan.spec().run_policy().active_deadline_seconds());
    limit = std::min(limit, absl::Ceil(left + site.WarningLead() + kSlack, absl::Minutes(1)));
  }
  return std::max<int64_t>(1, absl::ToInt64Minutes(limit));
}

std::string DescribeNeed(const Job& job) {
  int64_t cpus = 0;
  int64_t bytes = 0;
  int64_t gpus = 0;
  for (const Role& role : job.group.roles) {
    cpus += role.replicas * WholeCpus(role);
    bytes += role.replicas * role.resources.memory_bytes();
    gpus += role.replicas * role.resources.gpus();
  }
  std::vector<std::string> parts = {absl::StrCat(cpus, cpus == 1 ? " CPU" : " CPUs")};
  if (bytes > 0) parts.push_back(FormatBytes(bytes) + " of memory");
  if (gpus > 0) parts.push_back(absl::StrCat(gpus, gpus == 1 ? " GPU" : " GPUs"));
  if (parts.size() == 1) return parts.front();
  return absl::StrCat(absl::StrJoin(parts.begin(), parts.end() - 1, ", "), " and ", parts.back());
}

}  // namespace slipway::submitter::slurm
