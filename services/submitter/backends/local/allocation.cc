#include "services/submitter/backends/local/allocation.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <random>

#include "absl/strings/numbers.h"
#include "common/base/files.h"
#include "common/base/status_macros.h"
#include "common/base/text.h"
#include "services/submitter/supervisor/fields.h"

namespace slipway::submitter::local {
namespace {

constexpr int kVersion = 1;

// Seconds may pass before a job binds its port. These lie below the range from which the kernel
// hands ports to other programs, and below Kubernetes' node ports.
constexpr int kFirstPort = 15000;
constexpr int kPortCount = 15000;

std::string PathIn(const std::string& directory) { return directory + "/allocation"; }

bool IsFree(int port) {
  const FileDescriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

std::string Allocation::CgroupOf(size_t rank) const {
  return cgroup_prefix.empty() ? "" : absl::StrCat(cgroup_prefix, rank);
}

absl::Status Allocation::Save(const std::string& directory) const {
  Fields fields;
  fields.Add("experiment", key.experiment_id)
      .Add("attempt", key.attempt)
      .Add("installation", installation_id)
      .Add("boot", boot_id)
      .AddAll("gpu", gpu_ids)
      .Add("cgroup_prefix", cgroup_prefix)
      .Add("memory_bytes", memory_bytes)
      .Add("cpu_millis", cpu_millis);
  for (const int port : ports) fields.Add("port", port);
  fields.Add("version", kVersion);  // Last, so that it also proves the file whole.
  RETURN_IF_ERROR(MakeDirectories(directory));
  const std::string path = PathIn(directory);
  const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  return file.valid() ? WriteAll(file.get(), fields.bytes()) : FileError("create", path);
}

std::optional<Allocation> Allocation::Load(const std::string& directory) {
  const Fields fields(ReadFile(PathIn(directory)).value_or(""));
  if (fields.Number("version") == 0) return std::nullopt;
  Allocation allocation{
      .key = {fields.Text("experiment"), static_cast<int>(fields.Number("attempt"))},
      .installation_id = fields.Text("installation"),
      .boot_id = fields.Text("boot"),
      .gpu_ids = fields.All("gpu"),
      .cgroup_prefix = fields.Text("cgroup_prefix"),
      .memory_bytes = fields.Number("memory_bytes"),
      .cpu_millis = fields.Number("cpu_millis")};
  for (const std::string& port : fields.All("port")) {
    if (!absl::SimpleAtoi(port, &allocation.ports.emplace_back())) return std::nullopt;
  }
  return allocation;
}

absl::StatusOr<Allocation> Allocator::Choose(const Job& job) const {
  const Quantities demand = DemandOf(job.group);
  Allocation allocation{.key = job.key(),
                        .installation_id = job.plan.installation_id(),
                        .boot_id = machine_.boot_id,
                        .memory_bytes = demand[kMemoryBytes],
                        .cpu_millis = demand[kCpuMillis]};
  if (machine_.cgroup.ok() && demand[kMemoryBytes] > 0) {
    allocation.cgroup_prefix = absl::StrCat(*machine_.cgroup, "/slipway-", job.plan.experiment_id(),
                                            "-", job.plan.attempt(), "-", RandomName(4), "-");
  }
  for (const std::string& id : machine_.gpu_ids) {
    if (std::ssize(allocation.gpu_ids) < demand[kGpus] && !gpu_ids_.contains(id)) {
      allocation.gpu_ids.push_back(id);
    }
  }
  // From a random place, since other servers on this machine choose from the same range.
  thread_local std::minstd_rand random(std::random_device{}());
  const int start = static_cast<int>(random() % kPortCount);
  for (int step = 0; step < kPortCount && std::ssize(allocation.ports) < demand[kReplicas];
       ++step) {
    const int port = kFirstPort + (start + step) % kPortCount;
    if (!ports_.contains(port) && IsFree(port)) allocation.ports.push_back(port);
  }
  if (std::ssize(allocation.ports) < demand[kReplicas]) {
    return absl::ResourceExhaustedError("too few loopback ports are free");
  }
  if (std::ssize(allocation.gpu_ids) < demand[kGpus]) {
    return absl::ResourceExhaustedError("too few GPUs are free");
  }
  return allocation;
}

void Allocator::Hold(const Allocation& allocation) {
  ports_.insert(allocation.ports.begin(), allocation.ports.end());
  gpu_ids_.insert(allocation.gpu_ids.begin(), allocation.gpu_ids.end());
}

void Allocator::Release(const Allocation& allocation) {
  for (const int port : allocation.ports) ports_.erase(ports_.find(port));
  for (const std::string& id : allocation.gpu_ids) gpu_ids_.erase(gpu_ids_.find(id));
}

}  // namespace slipway::submitter::local
