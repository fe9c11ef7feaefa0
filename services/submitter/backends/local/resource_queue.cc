#include "services/submitter/backends/local/resource_queue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/spec/quantity.h"

namespace slipway::submitter::local {
namespace {

constexpr Resource kResources[] = {kMemoryBytes, kCpuMillis, kGpus, kReplicas};
constexpr const char* kNames[] = {"memory", "CPU", "GPUs", "replica slots"};

// Beyond any machine, and far from overflow.
constexpr int64_t kVast = int64_t{1} << 61;

std::bitset<kResourceCount> KindsOf(const Amounts& demand) {
  std::bitset<kResourceCount> kinds;
  for (const Resource resource : kResources) kinds[resource] = demand[resource] > 0;
  return kinds;
}

}  // namespace

Amounts DemandOf(const Group& group) {
  Amounts total = {};
  for (const Role& role : group.roles) {
    const Amounts each = {role.resources.memory_bytes(), role.resources.cpu_millis(),
                          role.resources.gpus(), 1};
    for (const Resource resource : kResources) {
      const int64_t all = std::min(each[resource], kVast / role.replicas) * role.replicas;
      total[resource] = std::min(kVast, total[resource] + all);
    }
  }
  return total;
}

std::string DescribeAmount(Resource resource, int64_t amount) {
  switch (resource) {
    case kMemoryBytes:
      return absl::StrCat(FormatBytes(amount), " of memory");
    case kCpuMillis:
      return absl::StrCat(static_cast<double>(amount) / 1000, amount == 1000 ? " CPU" : " CPUs");
    case kGpus:
      return absl::StrCat(amount, amount == 1 ? " GPU" : " GPUs");
    default:
      return absl::StrCat(amount, amount == 1 ? " replica" : " replicas");
  }
}

Amounts ResourceQueue::Capped(Amounts demand) const {
  for (const Resource resource : kResources) {
    demand[resource] = std::min(demand[resource], capacity_[resource]);
  }
  return demand;
}

ResourceQueue::Kinds ResourceQueue::Shortage(const Amounts& demand) const {
  Kinds kinds;
  for (const Resource resource : kResources) kinds[resource] = demand[resource] > free_[resource];
  return kinds & KindsOf(demand);
}

void ResourceQueue::Enqueue(const AttemptKey& key, const Amounts& demand) {
  Line& line = lines_[KindsOf(demand).to_ulong()];
  line.waiters.emplace(++arrivals_, Waiter{key, demand});
  positions_.emplace(key, Position{&line, arrivals_});
  newcomers_.push_back(key);
}

void ResourceQueue::Occupy(const AttemptKey& key, const Amounts& demand) {
  const Amounts& held = holders_[key] = Capped(demand);
  for (const Resource resource : kResources) free_[resource] -= held[resource];
}

void ResourceQueue::Remove(const AttemptKey& key) {
  if (const auto place = positions_.extract(key)) {
    place.mapped().line->waiters.erase(place.mapped().arrival);
  }
  if (const auto holder = holders_.extract(key)) {
    for (const Resource resource : kResources) free_[resource] += holder.mapped()[resource];
  }
}

ResourceQueue::Line* ResourceQueue::EarliestOpenLine() {
  Line* earliest = nullptr;
  for (Line& line : lines_) {
    if (line.waiters.empty() || line.awaited.any()) continue;
    if (earliest == nullptr || line.waiters.begin()->first < earliest->waiters.begin()->first) {
      earliest = &line;
    }
  }
  return earliest;
}

ResourceQueue::Step ResourceQueue::Advance() {
  Step step;
  Kinds reserved;
  for (Line& line : lines_) line.awaited.reset();
  while (Line* line = EarliestOpenLine()) {
    Waiter& first = line->waiters.begin()->second;
    line->awaited = Shortage(Capped(first.demand)) | (reserved & KindsOf(first.demand));
    if (line->awaited.any()) {
      first.claimed |= line->awaited;
      reserved |= first.claimed;
      continue;
    }
    const Waiter admitted = std::move(first);
    Remove(admitted.key);
    Occupy(admitted.key, admitted.demand);
    step.admitted.push_back(admitted.key);
  }
  // The others keep the reason that they were given, so that a long queue moves without news.
  for (Line& line : lines_) {
    if (!line.waiters.empty()) Explain(line, line.waiters.begin()->second, step);
  }
  for (const AttemptKey& key : std::exchange(newcomers_, {})) {
    if (const auto place = positions_.find(key); place != positions_.end()) {
      Line& line = *place->second.line;
      Explain(line, line.waiters.at(place->second.arrival), step);
    }
  }
  return step;
}

void ResourceQueue::Explain(const Line& line, Waiter& waiter, Step& step) const {
  const Kinds shortage = Shortage(Capped(waiter.demand));
  std::vector<std::string> names;
  std::vector<std::string> needs;
  std::vector<std::string> totals;
  for (const Resource resource : kResources) {
    if (!(shortage.any() ? shortage : line.awaited)[resource]) continue;
    names.emplace_back(kNames[resource]);
    needs.push_back(DescribeAmount(resource, waiter.demand[resource]));
    totals.push_back(DescribeAmount(resource, capacity_[resource]));
  }
  std::string reason = absl::StrCat("waiting for ", absl::StrJoin(names, " and "));
  if (shortage.any()) {
    absl::StrAppend(&reason, ": the job needs ", absl::StrJoin(needs, " and "),
                    ", and other jobs hold too much of this machine's ",
                    absl::StrJoin(totals, " and "));
  } else {
    absl::StrAppend(&reason, ": an earlier job is next in line");
  }
  if (reason == waiter.reason) return;
  waiter.reason = reason;
  step.waiting.emplace_back(waiter.key, std::move(reason));
}

}  // namespace slipway::submitter::local
