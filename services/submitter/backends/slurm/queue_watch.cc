#include "services/submitter/backends/slurm/queue_watch.h"

#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <utility>

#include "common/base/log.h"

namespace slipway::submitter::slurm {
namespace {

constexpr int kSlowestFactor = 15;

// Estimates move all the time, and are no news.
bool IsSameNews(const Listing& one, const Listing& other) {
  return std::ranges::equal(one.jobs, other.jobs, [](const auto& left, const auto& right) {
    return left.first == right.first && left.second.state == right.second.state &&
           left.second.reason == right.second.reason;
  });
}

}  // namespace

QueueWatch::QueueWatch(EventLoop& loop, Client& client, const Site& site,
                       prometheus::Registry& metrics, Owner owner)
    : loop_(loop),
      client_(client),
      site_(site),
      owner_(std::move(owner)),
      away_(prometheus::BuildGauge()
                .Name("slipway_slurm_controller_away")
                .Help("1 if the last call of squeue failed")
                .Register(metrics)
                .Add({})),
      interval_(site.options.poll_interval) {}

void QueueWatch::ListSoon() {
  if (std::exchange(is_wanted_soon_, true) || is_listing_) return;
  Schedule();
}

void QueueWatch::Schedule() {
  // While squeue fails, the interval stays long.
  if (is_wanted_soon_ && error_.empty()) interval_ = site_.options.poll_interval;
  const absl::Duration left = last_end_ + interval_ - Clock::System().Monotonic();
  timer_ = loop_.After(std::max(left, absl::ZeroDuration()), [this] { List(); });
}

void QueueWatch::List() {
  is_listing_ = true;
  is_wanted_soon_ = false;
  ++begun_;
  worker_.Post([this, expected = owner_.expected()] {
    loop_.Post([this, result = client_.List(site_, expected)]() mutable {
      HandleResult(std::move(result));
    });
  });
}

void QueueWatch::HandleResult(absl::StatusOr<Listing> result) {
  const bool is_news = result.ok() && (!error_.empty() || !IsSameNews(*result, listing_));
  const absl::Duration shortest = site_.options.poll_interval;
  interval_ = is_news ? shortest : std::min(2 * interval_, kSlowestFactor * shortest);
  std::string error(result.status().message());
  if (result.ok()) {
    if (!error_.empty()) log::Info("Slurm answers again");
    listing_ = *std::move(result);
    listed_ = begun_;
    by_name_.clear();
    for (const auto& [id, job] : listing_.jobs) by_name_.emplace(job.name, &job);
  } else if (error_.empty()) {
    log::Warning("cannot list Slurm's jobs; they run on", {{"error", result.status()}});
  }
  error_ = std::move(error);
  away_.Set(error_.empty() ? 0 : 1);
  const bool is_wanted = owner_.on_listed();
  is_listing_ = false;
  last_end_ = Clock::System().Monotonic();
  if (is_wanted || is_wanted_soon_) Schedule();
}

std::vector<const SlurmJob*> QueueWatch::JobsNamed(const std::string& name) const {
  std::vector<const SlurmJob*> jobs;
  const auto [begin, end] = by_name_.equal_range(name);
  for (auto entry = begin; entry != end; ++entry) jobs.push_back(entry->second);
  return jobs;
}

void QueueWatch::Cancel(const std::string& job_id) {
  to_cancel_.insert(job_id);
  if (!std::exchange(is_cancelling_, true)) loop_.Post([this] { FlushCancels(); });
}

void QueueWatch::FlushCancels() {
  is_cancelling_ = !to_cancel_.empty();
  if (!is_cancelling_) return;
  worker_.Post([this, ids = std::exchange(to_cancel_, {})] {
    if (const absl::Status cancelled = client_.Cancel(ids); !cancelled.ok()) {
      log::Warning("cannot cancel Slurm jobs yet", {{"jobs", ids.size()}, {"error", cancelled}});
    }
    loop_.Post([this] { FlushCancels(); });
  });
}

}  // namespace slipway::submitter::slurm
